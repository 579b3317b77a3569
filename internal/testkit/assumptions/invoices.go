package assumptions

import "net/http"

var invoiceChecks = []Check{
	{"invoice-shows-balance", "An invoice shows the balance before and after it was finalized, and voiding it gives back what it used.", invoiceShowsBalance},
	{"balance-is-told", "customer.updated is sent when the merchant or a credit note changes the balance.", balanceIsTold},
	{"refund-is-told", "Every refund sends refund.created, and charge.refunded with the total.", refundIsTold},
	{"coupon-is-spelled-out", "In the older API version a subscription has its coupon in discount, and that discount's id in discounts.", couponIsSpelledOut},
	{"once-coupon-leaves", "A coupon that applies once leaves the subscription when its invoice is finalized.", onceCouponLeaves},
	{"charge-comes-along", "In the older API version one request brings a subscription with its invoice and that invoice's charge.", chargeComesAlong},
	{"unpaid-is-not-collected", "The renewals of an unpaid subscription stay drafts.", unpaidIsNotCollected},
	{"invoices-are-limited", "A change that would be a subscription's 21st invoice of a day gets a 429, and is not made.", invoicesAreLimited},
}

func invoiceShowsBalance(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	t.post(s.customer.path(), "balance=-300")
	s.use(decliningCard)
	invoice := s.renew()
	t.want("starting_balance", invoice.Get("starting_balance"), -300)
	t.want("ending_balance", invoice.Get("ending_balance"), 0)
	t.post(invoicePath(invoice) + "/void")
	t.want("the balance after voiding", t.get(s.customer.path()).Get("balance"), -300)
}

func balanceIsTold(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	t.post(s.customer.path(), "balance=-300")
	t.wantEvent("customer.updated", "[id,balance]", `["`+s.customer.id+`",-300]`)
	t.post("/v1/credit_notes", field("invoice", s.read("latest_invoice")), "amount=200", "credit_amount=200")
	t.wantEvent("customer.updated", "[id,balance]", `["`+s.customer.id+`",-500]`)
}

func (s subscription) charge() string {
	return s.t.must(s.t.getOld(invoicePath(s.read("latest_invoice")))).Get("charge").Str
}

func refundIsTold(t *trial) {
	charge := t.customer().subscribe(t.monthly(1000)).charge()
	for range 2 {
		refund := t.post("/v1/refunds", "charge="+charge, "amount=300")
		t.wantEvent("refund.created", "id", refund.Get("id").Str)
	}
	t.wantEvent("charge.refunded", "[id,amount_refunded]", `["`+charge+`",600]`)
}

func couponIsSpelledOut(t *trial) {
	coupon := t.create("/v1/coupons", "percent_off=20", "duration=forever")
	s := t.customer().subscribe(t.monthly(1000), "discounts[0][coupon]="+coupon)
	old := t.must(t.getOld(s.path()))
	t.want("discount.coupon.percent_off", old.Get("discount.coupon.percent_off").Float(), 20)
	t.want("discounts", old.Get("discounts").Array(), []string{old.Get("discount.id").Str})
}

func onceCouponLeaves(t *trial) {
	coupon := t.create("/v1/coupons", "percent_off=20", "duration=once")
	s := t.customer().subscribe(t.monthly(1000), "discounts[0][coupon]="+coupon)
	t.given("the first invoice's total", s.invoice().Get("total"), 800)
	t.want("the number of discounts", s.read("discounts.#"), 0)
}

func chargeComesAlong(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	old := t.wantAccepted(t.getOld(s.path(), "expand[]=latest_invoice.charge"))
	t.want("the charge's amount", old.Get("latest_invoice.charge.amount"), 1000)
}

func unpaidIsNotCollected(t *trial) {
	s := t.customer().subscribe(t.yearly(1000))
	s.use(decliningCard)
	s.renew()
	s.advanceTo(s.now + 90*day)
	if status := s.read("status").Str; status != "unpaid" {
		t.stop(NeedsPerson, "After its retries the subscription is %s. In the Dashboard, have it marked as unpaid.", status)
	}
	s.use(goodCard)
	t.want("the next renewal's status", s.renew().Get("status"), "draft")
}

// invoicesAreLimited lets minutes pass on the test clock, since there is also a limit for each minute.
func invoicesAreLimited(t *trial) {
	const limit = 20
	s := t.customer().subscribe(t.monthly(1000))
	for quantity := 2; quantity <= limit; quantity++ {
		if quantity%5 == 0 {
			s.advanceTo(s.now + 120)
		}
		t.must(s.change(field("items[0][quantity]", quantity), invoiceNow))
	}
	t.want("the answer's status", s.change(field("items[0][quantity]", limit+1), invoiceNow).status, http.StatusTooManyRequests)
	t.want("the quantity", s.read("items.data.0.quantity"), limit)
}
