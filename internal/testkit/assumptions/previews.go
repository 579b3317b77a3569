package assumptions

import "net/http"

var previewChecks = []Check{
	{"preview-date", "A preview's created is now for an immediate invoice, and the period's end for the renewal.", previewDate},
	{"preview-with-schedule", "A change can be previewed while a schedule is attached.", previewWithSchedule},
	{"preview-matches-invoice", "A preview's prorations begin at its proration_date, and a change with that date bills the same.", previewMatchesInvoice},
	{"preview-of-nothing", "A preview is refused with invoice_upcoming_none when no invoice is to come.", previewOfNothing},
}

func previewDate(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	s.halfway()
	immediate := t.must(s.preview("items[0][quantity]=2", invoiceNow))
	t.want("an immediate invoice's being dated in the period", immediate.Get("created").Int() < s.periodEnd(), true)
	renewal := t.must(s.preview("items[0][quantity]=2", "proration_behavior=create_prorations"))
	t.want("the renewal's date", renewal.Get("created"), s.periodEnd())
}

func previewWithSchedule(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	s.halfway()
	s.schedule().edit("phases[1][items][0][price]=" + t.monthly(400))
	t.want("the preview's lines", amounts(t.wantAccepted(s.preview("items[0][quantity]=3", invoiceNow))), []int{-500, 1500})
}

func previewMatchesInvoice(t *trial) {
	s := t.customer().subscribe(t.monthly(90000))
	s.halfway()
	date := s.now
	upgrade := []string{"items[0][quantity]=2", invoiceNow, field("proration_date", date)}
	preview := t.must(s.preview(upgrade...))
	lines := t.wantAccepted(t.send(request{method: http.MethodGet, path: invoicePath(preview) + "/lines"}))
	t.want("the start of the preview's lines", lines.Get("data.#.period.start").Array(), []int64{date, date})
	s.advanceTo(date + hour)
	t.must(s.change(upgrade...))
	t.want("the invoice's total", s.invoice().Get("total"), preview.Get("total"))
}

func previewOfNothing(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	t.post(s.path(), "cancel_at_period_end=true")
	t.want("the error's code", s.preview().Get("error.code"), "invoice_upcoming_none")
}
