package assumptions

var usageChecks = []Check{
	{"last-invoice-bills-usage", "Canceling with invoice_now and without prorate bills the usage, and credits no time.", lastInvoiceBillsUsage},
	{"removed-meter-is-forgotten", "Without prorations a removed meter's usage is never billed, and add_invoice_items bills it once.", removedMeterIsForgotten},
	{"phase-bills-dropped-meter", "A phase that drops a meter at the period's end still bills that period's usage.", phaseBillsDroppedMeter},
}

// subscribeAndUse starts a plan of $10 with a meter, and uses $7 of that.
func (t *trial) subscribeAndUse(mode string) (subscription, meter) {
	m := t.meter()
	s := t.customer().subscribe(t.monthly(1000), "items[1][price]="+m.price, mode)
	s.advanceTo(s.now + day)
	t.post("/v1/billing/meter_events", "event_name="+m.event, "payload[stripe_customer_id]="+s.customer.id, "payload[value]=700",
		field("timestamp", s.now-hour))
	t.await(func() bool { return t.must(s.preview()).Get("total").Int() != 1000 })
	t.want("the lines of the next invoice's preview", amounts(t.must(s.preview())), []int{700, 1000})
	return s, m
}

func lastInvoiceBillsUsage(t *trial) {
	for _, mode := range bothModes {
		s, _ := t.subscribeAndUse(mode)
		t.delete(s.path(), "invoice_now=true", "prorate=false")
		t.want("the last invoice's lines with "+mode, amounts(s.invoice()), []int{700})
	}
	s, _ := t.subscribeAndUse(flexible)
	t.post(s.schedule().path+"/cancel", "invoice_now=true", "prorate=false")
	t.want("the last invoice's lines with a schedule", amounts(s.invoice()), []int{700})
}

func removedMeterIsForgotten(t *trial) {
	for _, mode := range bothModes {
		s, m := t.subscribeAndUse(mode)
		t.wantAccepted(t.try(s.path(), "items[0][id]="+s.itemOf(m.price), "items[0][deleted]=true", unbilled,
			"add_invoice_items[0][price_data][currency]=usd", "add_invoice_items[0][price_data][unit_amount]=700",
			"add_invoice_items[0][price_data][product]="+t.get("/v1/prices/"+m.price).Get("product").Str))
		t.want("the renewal's lines with "+mode, amounts(s.renew()), []int{700, 1000})
	}
}

func phaseBillsDroppedMeter(t *trial) {
	for _, mode := range bothModes {
		s, _ := t.subscribeAndUse(mode)
		s.schedule().edit("phases[1][items][0][price]=" + t.monthly(400))
		t.want("the renewal's lines with "+mode, amounts(s.renew()), []int{400, 700})
	}
}
