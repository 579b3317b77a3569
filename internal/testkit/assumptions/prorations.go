package assumptions

var prorationChecks = []Check{
	{"credit-is-whole", "A change of quantity credits the whole old quantity, and charges the whole new one.", creditIsWhole},
	{"proration-is-net", "The amount of a proration has the discount taken off.", prorationIsNet},
	{"tiered-proration-is-one-line", "A tiered price is credited in one line and charged in one.", tieredProrationIsOneLine},
	{"interval-keeps-anchor", "In flexible mode a change of interval is prorated to the anchor, which stays.", intervalKeepsAnchor},
	{"anchor-restarts-period", "In flexible mode billing_cycle_anchor=now credits the old period and bills a whole new one.", anchorRestartsPeriod},
	{"unbilled-change-is-credited", "In classic mode a change that was never billed is credited all the same.", unbilledChangeIsCredited},
	{"seats-return-free", "A quantity that falls and returns without prorations bills nothing, and a later rise bills only the units past it.", seatsReturnFree},
}

func creditIsWhole(t *trial) {
	for _, mode := range bothModes {
		s := t.customer().subscribe(t.monthly(1000), "items[0][quantity]=3", mode)
		s.halfway()
		t.must(s.change("items[0][quantity]=5", invoiceNow))
		invoice := s.invoice()
		t.want("the lines with "+mode, amounts(invoice), []int{-1500, 2500})
		t.want("the credit's quantity", invoice.Get("lines.data.#(amount<0).quantity"), 3)
		t.want("the charge's quantity", invoice.Get("lines.data.#(amount>0).quantity"), 5)
	}
}

func prorationIsNet(t *trial) {
	coupon := t.create("/v1/coupons", "percent_off=20", "duration=forever")
	for _, mode := range bothModes {
		s := t.customer().subscribe(t.monthly(1000), "discounts[0][coupon]="+coupon, mode)
		s.halfway()
		t.must(s.change("items[0][quantity]=3", invoiceNow))
		invoice := s.invoice()
		t.want("the lines with "+mode, amounts(invoice), []int{-400, 1200})
		t.want("the total", invoice.Get("total"), 800)
	}
}

func tieredProrationIsOneLine(t *trial) {
	price := t.price("month", "billing_scheme=tiered", "tiers_mode=graduated",
		"tiers[0][up_to]=2", "tiers[0][unit_amount]=1000", "tiers[1][up_to]=inf", "tiers[1][unit_amount]=600")
	s := t.customer().subscribe(price, "items[0][quantity]=3")
	s.halfway()
	t.must(s.change("items[0][quantity]=5", invoiceNow))
	t.want("the lines", amounts(s.invoice()), []int{-1300, 1900})
}

func intervalKeepsAnchor(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	anchor := s.read("billing_cycle_anchor")
	s.halfway()
	t.must(s.change("items[0][price]="+t.yearly(12000), invoiceNow))
	t.want("the anchor", s.read("billing_cycle_anchor"), anchor)
	charge := s.invoice().Get("lines.data.#(amount>0)")
	t.want("the charge's being a proration", charge.Get("parent.subscription_item_details.proration"), true)
	t.want("the end of the time that it pays for", charge.Get("period.end"), s.periodEnd())
}

func anchorRestartsPeriod(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	s.halfway()
	t.wantAccepted(s.change("items[0][price]="+t.yearly(12000), "billing_cycle_anchor=now", invoiceNow, orWait))
	t.want("the period's start", s.read("items.data.0.current_period_start"), s.now)
	t.want("the lines", amounts(s.invoice()), []int{-500, 12000})
}

func unbilledChangeIsCredited(t *trial) {
	s := t.customer().subscribe(t.monthly(1000), classic)
	s.halfway()
	t.must(s.change("items[0][quantity]=5", unbilled))
	t.want("the latest invoice's reason", s.invoice().Get("billing_reason"), "subscription_create")
	t.want("the lines of a change back", amounts(t.must(s.preview("items[0][quantity]=1", invoiceNow))), []int{-2500, 500})
}

func seatsReturnFree(t *trial) {
	for _, mode := range bothModes {
		s := t.customer().subscribe(t.monthly(1000), "items[0][quantity]=3", mode)
		s.halfway()
		t.must(s.change("items[0][quantity]=1", unbilled))
		t.must(s.change("items[0][quantity]=3", unbilled))
		t.must(s.change("items[0][quantity]=4", invoiceNow))
		t.want("the invoice's total with "+mode, s.invoice().Get("total"), 500)
	}
}
