package assumptions

import (
	"crypto/rand"
	"net/http"
)

var usageChecks = []Check{
	{"last-invoice-bills-usage", "Canceling with invoice_now and without prorate bills the usage, and credits no time.", lastInvoiceBillsUsage},
	{"removed-meter-is-forgotten", "Without prorations a removed meter's usage is never billed, and add_invoice_items bills it once.", removedMeterIsForgotten},
	{"phase-bills-dropped-meter", "A phase that drops a meter at the period's end still bills that period's usage.", phaseBillsDroppedMeter},
	{"meter-counts-once", "A repeated identifier is a 400 that names no code and no other parameter, and a minute's summary adds up its events.", meterCountsOnce},
	{"invoice-shows-units", "A price shows its free tier, and an invoice's lines add up to the units that were reported.", invoiceShowsUnits},
	{"added-meter-starts-empty", "In flexible mode a meter that is added charges nothing, and does not bill earlier usage.", addedMeterStartsEmpty},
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

func (t *trial) report(m meter, customer string, units, at int64, fields ...string) answer {
	return t.try("/v1/billing/meter_events", append(fields, "event_name="+m.event, "payload[stripe_customer_id]="+customer,
		field("payload[value]", units), field("timestamp", at))...)
}

func meterCountsOnce(t *trial) {
	m := t.meter()
	settings := t.wantAccepted(t.getOld("/v1/billing/meters/" + m.id))
	t.want("the meter", settings.Get("[status,default_aggregation.formula,customer_mapping.event_payload_key,value_settings.event_payload_key]").Array(),
		[]string{"active", "sum", "stripe_customer_id", "value"})
	customer := t.create("/v1/customers", "name="+t.name)
	minute := (t.date - hour) / 60 * 60
	identifier := "identifier=" + rand.Text()
	t.wantAccepted(t.report(m, customer, 30, minute+59, identifier))
	repeat := t.report(m, customer, 40, minute+59, identifier)
	t.want("the status of the answer to a repeat", repeat.status, http.StatusBadRequest)
	code := repeat.Get("error.code").Str
	param := repeat.Get("error.param").Str
	bare := code == "" && (param == "" || param == "identifier")
	if !bare && code != "duplicate_meter_event" {
		t.stop(Contradicted, "%s", repeat)
	}
	t.wantAccepted(t.report(m, customer, 500, minute+60))
	t.wantAccepted(t.report(m, customer, -7, minute))
	held := func(until int64) int64 {
		return t.wantAccepted(t.getOld("/v1/billing/meters/"+m.id+"/event_summaries", "customer="+customer,
			field("start_time", minute), field("end_time", until))).Get("data.0.aggregated_value").Int()
	}
	t.await(func() bool { return held(minute+30*day) == 523 })
	t.want("a summary that ends in the future", held(minute+30*day), 523)
	t.want("the minute's summary", held(minute+60), 23)
}

func invoiceShowsUnits(t *trial) {
	m := t.meter()
	price := t.price("month", "recurring[usage_type]=metered", "recurring[meter]="+m.id, "billing_scheme=tiered", "tiers_mode=graduated",
		"tiers[0][up_to]=100", "tiers[0][unit_amount]=0", "tiers[1][up_to]=inf", "tiers[1][unit_amount]=1")
	t.want("the first tier", t.get("/v1/prices/"+price, "expand[]=tiers").Get("tiers.0.[up_to,unit_amount]").Array(), []int{100, 0})
	s := t.customer().subscribe(t.monthly(1000), "items[1][price]="+price, flexible)
	s.advanceTo(s.now + day)
	t.must(t.report(m, s.customer.id, 130, s.now-hour))
	t.await(func() bool { return t.must(s.preview()).Get("total").Int() != 1000 })
	var units int64
	for _, quantity := range s.renew().Get(`lines.data.#(pricing.price_details.price=="` + price + `")#.quantity`).Array() {
		units += quantity.Int()
	}
	t.want("the units on the renewal", units, 130)
}

func addedMeterStartsEmpty(t *trial) {
	s, m := t.subscribeAndUse(flexible)
	dearer := t.price("month", "unit_amount=2", "recurring[usage_type]=metered", "recurring[meter]="+m.id)
	t.wantAccepted(t.try(s.path(), "items[0][id]="+s.itemOf(m.price), "items[0][deleted]=true", "items[1][price]="+dearer, invoiceNow))
	t.want("the change's total", s.invoice().Get("total"), 700)
	t.want("the renewal's total", s.renew().Get("total"), 1000)
}
