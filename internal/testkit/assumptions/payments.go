package assumptions

import (
	"net/http"

	"github.com/tidwall/gjson"
)

var paymentChecks = []Check{
	{"debit-cannot-wait", "A change that is paid by bank debit gets a 400 for pending_if_incomplete.", debitCannotWait},
	{"debit-stays-active", "A change that is paid by bank debit is made at once, and leaves the subscription active.", debitStaysActive},
	{"removal-discards-update", "Removing an item discards a pending update, and voids its invoice.", removalDiscardsUpdate},
	{"cancellation-discards-update", "Canceling a subscription voids the invoice of its pending update.", cancellationDiscardsUpdate},
	{"voiding-discards-update", "Voiding the invoice of a pending update discards the update.", voidingDiscardsUpdate},
	{"paying-applies-update", "Paying the invoice of a pending update applies the update.", payingAppliesUpdate},
	{"cancellation-spares-others", "Canceling one subscription leaves the customer's other invoices in collection.", cancellationSparesOthers},
	{"collection-resumes", "An open invoice shows auto_advance, and turning that back on plans a retry again.", collectionResumes},
	{"decline-changes-nothing", "With error_if_incomplete, a declined change leaves the items and a cancellation as they were.", declineChangesNothing},
	{"decline-leaves-debt", "With allow_incomplete, a declined change is made with its metadata, is past due, and keeps a cancellation.", declineLeavesDebt},
	{"decline-keeps-trial", "With pending_if_incomplete, a trial goes on if the payment for ending it is declined.", declineKeepsTrial},
	{"authentication-is-no-attempt", "A renewal that needs 3-D Secure shows attempted, with no counted attempt and no retry.", authenticationIsNoAttempt},
	{"key-charges-once", "A change that is repeated under its idempotency key gets the first answer, and is not made again.", keyChargesOnce},
}

func debitor(t *trial) subscription {
	s := t.customer().subscribe(t.monthly(1000))
	mandate := t.post("/v1/setup_intents", "customer="+s.customer.id, "payment_method="+slowAccount, "confirm=true",
		"payment_method_types[0]=us_bank_account", "mandate_data[customer_acceptance][type]=offline")
	s.payWith(mandate.Get("payment_method"))
	t.post(s.path(), "payment_settings[payment_method_types][0]=us_bank_account")
	return s
}

func debitCannotWait(t *trial) {
	s := debitor(t)
	t.want("the answer's status", s.change("items[0][quantity]=2", invoiceNow, orWait).status, http.StatusBadRequest)
	t.want("the quantity", s.read("items.data.0.quantity"), 1)
}

func debitStaysActive(t *trial) {
	s := debitor(t)
	t.wantAccepted(s.change("items[0][quantity]=2", invoiceNow, orRefuse))
	t.given("the invoice's status", s.invoice().Get("status"), "open")
	t.want("the quantity", s.read("items.data.0.quantity"), 2)
	t.want("the subscription's status", s.read("status"), "active")
}

// declinedUpgrade leaves a pending update, and returns its invoice.
func (s subscription) declinedUpgrade() gjson.Result {
	s.use(decliningCard)
	invoice := s.t.must(s.change("items[0][quantity]=2", invoiceNow, orWait)).Get("latest_invoice")
	s.t.given("a pending update", s.waits(), true)
	return invoice
}

func removalDiscardsUpdate(t *trial) {
	addOn := t.monthly(300)
	s := t.customer().subscribe(t.monthly(1000), "items[1][price]="+addOn)
	invoice := s.declinedUpgrade()
	t.post(s.path(), "items[0][id]="+s.itemOf(addOn), "items[0][deleted]=true", invoiceNow, orRefuse)
	t.want("a pending update", s.waits(), false)
	t.want("its invoice's status", t.invoice(invoice).Get("status"), "void")
}

func cancellationDiscardsUpdate(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	invoice := s.declinedUpgrade()
	t.delete(s.path())
	t.want("the invoice's status", t.invoice(invoice).Get("status"), "void")
}

func voidingDiscardsUpdate(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	t.wantAccepted(t.try(invoicePath(s.declinedUpgrade()) + "/void"))
	t.want("a pending update", s.waits(), false)
	t.want("the quantity", s.read("items.data.0.quantity"), 1)
	t.want("the subscription's status", s.read("status"), "active")
}

func payingAppliesUpdate(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	invoice := s.declinedUpgrade()
	s.use(goodCard)
	t.post(invoicePath(invoice) + "/pay")
	t.await(func() bool { return !s.waits() })
	t.want("the quantity", s.read("items.data.0.quantity"), 2)
}

func cancellationSparesOthers(t *trial) {
	c := t.customer()
	behind := c.subscribe(t.monthly(1000))
	other := c.subscribe(t.yearly(3000))
	c.use(decliningCard)
	retries := func() bool { return behind.invoice().Get("next_payment_attempt").Int() != 0 }
	behind.renew()
	t.given("a planned retry of the failed renewal", retries(), true)
	t.delete(other.path())
	t.want("a planned retry of the other subscription's invoice", retries(), true)
}

func collectionResumes(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	s.use(decliningCard)
	s.renew()
	failed := s.invoice()
	t.want("auto_advance of the failed renewal", failed.Get("auto_advance").Bool(), true)
	t.post(invoicePath(failed), "auto_advance=false")
	t.post(invoicePath(failed), "auto_advance=true")
	t.want("a planned retry", s.invoice().Get("next_payment_attempt").Int() != 0, true)
}

func declineChangesNothing(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	end := t.post(s.path(), "cancel_at_period_end=true").Get("cancel_at")
	s.use(decliningCard)
	undo := "cancel_at="
	if s.read("cancel_at_period_end").Bool() {
		undo = "cancel_at_period_end=false"
	}
	t.want("the answer's status", s.change("items[0][quantity]=2", undo, invoiceNow, orRefuse).status, http.StatusPaymentRequired)
	t.want("the quantity", s.read("items.data.0.quantity"), 1)
	t.want("cancel_at", s.read("cancel_at"), end)
}

func declineLeavesDebt(t *trial) {
	s := t.customer().subscribe(t.monthly(1000), "metadata[old]=1")
	end := t.post(s.path(), "cancel_at_period_end=true").Get("cancel_at")
	s.use(decliningCard)
	t.wantAccepted(s.change("items[0][quantity]=2", "metadata[old]=", "metadata[new]=2", invoiceNow, "payment_behavior=allow_incomplete"))
	t.want("the quantity", s.read("items.data.0.quantity"), 2)
	t.want("the metadata's keys", s.read("metadata.@keys").Array(), []string{"new"})
	t.want("the subscription's status", s.read("status"), "past_due")
	t.want("cancel_at", s.read("cancel_at"), end)
}

func declineKeepsTrial(t *trial) {
	s := t.customer().subscribe(t.monthly(1000), "trial_period_days=7")
	s.use(decliningCard)
	t.wantAccepted(t.try(s.path(), "trial_end=now", orWait))
	t.want("the subscription's status", s.read("status"), "trialing")
}

func authenticationIsNoAttempt(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	s.use(securedCard)
	invoice := s.renew()
	t.given("the renewal's status", invoice.Get("status"), "open")
	t.want("attempted", invoice.Get("attempted"), true)
	t.want("attempt_count", invoice.Get("attempt_count"), 0)
	t.want("next_payment_attempt", invoice.Get("next_payment_attempt"), "")
}

func keyChargesOnce(t *trial) {
	s := t.customer().subscribe(t.monthly(1000))
	upgrade := request{method: http.MethodPost, path: s.path(), key: t.name, fields: []string{"items[0][id]=" + s.item, "items[0][quantity]=2", invoiceNow}}
	first := t.must(t.send(upgrade))
	t.must(s.change("items[0][quantity]=3", invoiceNow))
	t.want("the repeat's invoice", t.wantAccepted(t.send(upgrade)).Get("latest_invoice"), first.Get("latest_invoice"))
	t.want("the quantity", s.read("items.data.0.quantity"), 3)
}
