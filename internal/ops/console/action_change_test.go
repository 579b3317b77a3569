package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

func TestSupportChangesAPlanForTheAmountShown(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.catchUp()
	d.subscribe("ann", "ann", "price_basic")
	d.deliver()
	d.search(t, "ann", "/console/actions/change?id=sub_ann")
	open(t, d.Pawl, "/console/actions/change?id=sub_ann&quantity=many&preview=1", http.StatusUnprocessableEntity, "whole number")

	form := preview(t, d.Pawl, "change?id=sub_ann&name=pro&quantity=100", "100 × Pro", "Stripe charges them 2,891.00 USD now")
	d.stripe.Advance(30 * time.Minute)
	for range 2 {
		shows(t, form.submit(), http.StatusOK, "Done:", "Has Pro")
	}
	stripetest.Equal(t, "charges", len(d.stripe.Charges()), 2)
	stripetest.Equal(t, "the cents charged", d.stripe.CashKept(d.stripe.Subscription("sub_ann").LatestInvoice), 289100)

	d.stripe.Advance(time.Minute)
	shows(t, preview(t, d.Pawl, "change?id=sub_ann&name=basic&quantity=1&when=period_end", "nothing is charged now").submit(), http.StatusOK, "Done:")
	stripetest.Equal(t, "the renewal", d.stripe.Invoice(stripesim.Must(d.stripe.Renew("sub_ann")).LatestInvoice).Total, 900)
}

func TestSupportCancelsAndResumes(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	d.subscribe("ann", "ann", "price_pro")
	d.catchUp()
	d.search(t, "ann", "/console/actions/cancel-later?id=sub_ann")
	shows(t, preview(t, d.Pawl, "cancel-later?id=sub_ann").submit(), http.StatusOK, "Done:", "/console/actions/resume?id=sub_ann")
	stripetest.Equal(t, "cancel_at", d.stripe.Subscription("sub_ann").CancelAt, d.stripe.Subscription("sub_ann").PeriodEnd)

	d.stripe.Advance(time.Minute)
	shows(t, preview(t, d.Pawl, "resume?id=sub_ann").submit(), http.StatusOK, "Done:", "which renews on")
	stripetest.Equal(t, "it renews", d.stripe.Subscription("sub_ann").CancelAt.IsZero(), true)
}
