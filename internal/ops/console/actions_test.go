package console_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestEachActionIsPreviewedAndHappensOnce(t *testing.T) {
	t.Parallel()
	d := newTickets(t)
	p := d.Pawl
	p.Must(http.MethodPut, "/v1/users/user_gone/grants/gift", `{"plan":"pro","until":null}`)
	notice := p.Ask("SELECT id FROM pawl.notices WHERE user_id = 'user_42' ORDER BY number LIMIT 1")
	arrivals := func() (count int) {
		for _, n := range d.application.Notices() {
			if n.ID == notice {
				count++
			}
		}
		return count
	}
	pawltest.Eventually(t, "the notices", func() bool { return p.Ask("SELECT count(*)::text FROM pawl.notices WHERE state <> 'delivered'") == "0" })

	for _, c := range []struct {
		action, previews, result string
		// effect is a query that gives true after the action, and not before.
		effect string
	}{
		{"link?id=sub_unowned&user=user_7", "Pawl has not heard of the user user_7", "Has Basic until", "pawl.entitlement('user_7')).has_access"},
		{"grant?user=user_7&plan=pro&until=never", "Grant pro with no end", "Has Pro with no end", "pawl.entitlement('user_7')).plan = 'pro'"},
		{"grant?user=user_7&own=true&limits=seats%3D77&until=never", "Grant seats=77", "<b>seats=77", "pawl.entitlement('user_7')).limits ->> 'seats' = '77'"},
		{"grant?user=user_7&lift=pro", "Remove the grant pro", "Has Basic until", "pawl.entitlement('user_7')).plan = 'basic'"},
		{"protect?id=sub_buyer&start=2090-01-01&days=10", "11 Jan 2090", "is protected until then", "pawl.entitlement('user_42')).reason = 'protected'"},
		{"protect?id=sub_buyer&lift=1", "less protection", "renews by itself", "pawl.entitlement('user_42')).reason = 'active'"},
		{"fetch?id=cus_lost", "user_lost", "Has Pro until", "pawl.entitlement('user_lost')).has_access"},
		{
			"resolve-duplicate?user=user_twice&keep=sub_second&refund=double", "29.00 USD goes back", "29.00 USD refunded",
			"SELECT status FROM pawl.subscriptions WHERE id = 'sub_first') = 'canceled'",
		},
		{"retry?id=1&user=user_1_3", "obstacle", "Retry dead letter 1 (applied)", "pawl.entitlement('user_1_3')).version > 0"},
		{"discard?id=2", "cannot be undone", "There are no dead letters", "SELECT count(*) FROM pawl.dead_letters) = 0"},
		{"resend?user=user_42&id=" + notice, "it is now: delivered", "deliveries queued: 1", "SELECT count(*) FROM pawl.actions WHERE kind = 'notices') = 1"},
		{"erase?user=user_gone", "cannot be undone", "Request an erasure", "SELECT count(*) FROM pawl.erased_users) = 1"},
	} {
		done := func() bool { return p.Ask("SELECT (("+c.effect+")::text") == "true" }
		form := preview(t, p, c.action, c.previews)
		form.values.Set("note", markup)
		shows(t, form.submit("Sec-Fetch-Site", "cross-site"), http.StatusForbidden)
		shows(t, form.submit("Origin", "https://elsewhere.example"), http.StatusForbidden)
		shows(t, form.submit("Authorization", basic(viewerToken)), http.StatusForbidden, "cannot change anything")
		if done() {
			t.Fatalf("%s had its effect before it was confirmed", c.action)
		}
		var clicks sync.WaitGroup
		for range 2 {
			clicks.Go(func() { shows(t, form.submit(), http.StatusOK, `role="status"`) })
		}
		clicks.Wait()
		shows(t, form.submit(), http.StatusOK, "Done:", c.result)
		if records := p.Ask("SELECT count(*)::text FROM pawl.actions WHERE request = $1", form.values.Get("request")); !done() || records != "1" {
			t.Fatalf("%s: its effect is %t, with %s records", c.action, done(), records)
		}
	}
	pawltest.Eventually(t, "the notice to come again", func() bool { return arrivals() == 2 })
	if refunds := d.stripe.Refunds(); len(refunds) != 2 {
		t.Errorf("want the earlier refund and one more, got %+v", refunds)
	}
	open(t, p, "/console/search?q=user_7", http.StatusOK, "What operators did", "Link sub_unowned to user_7", "<bdi>support</bdi>, console", markup)
	open(t, p, "/console/record", http.StatusOK, "Discard dead letter 2", "Keep sub_second, cancel sub_first")
}

func TestAnActionRefusesWhatItDidNotPreview(t *testing.T) {
	t.Parallel()
	d := newDesk(t)
	p := d.Pawl
	form := preview(t, p, "grant?user=u&plan=basic&until=never")
	form.values.Set("note", strings.Repeat("x", 1001))
	shows(t, form.submit(), http.StatusUnprocessableEntity, "The note must be")
	form.values.Del("note")
	p.Must(http.MethodPut, "/v1/users/u/grants/basic", `{"plan":"basic","until":"2090-01-01T00:00:00Z"}`)
	shows(t, form.submit(), http.StatusConflict, "things have changed since the preview", "1 Jan 2090")
	form.values.Del("request")
	shows(t, form.submit(), http.StatusBadRequest, "confirmed from its preview")

	for action, problem := range map[string]string{
		"grant?user=u&plan=gold": "no plan or add-on", "grant?user=u&plan=pro&until=01/02/2027": "Until", "grant?plan=pro": "The user is missing",
		"link?id=user_1&user=u": "is not a customer", "protect?id=sub_1&days=0": "The days", "fetch?id=nobody": "No subscription in Stripe",
		"retry?id=9": "No such dead letter", "resend?id=msg_1": "no such notice", "resolve-duplicate?user=u": "the subscription to keep",
	} {
		open(t, p, "/console/actions/"+action+"&preview=1", http.StatusUnprocessableEntity, problem)
	}
	open(t, p, "/console/actions/link?id=%00", http.StatusBadRequest, "NUL")
	if records := p.Ask("SELECT string_agg(via, ' ') FROM pawl.actions"); records != "api" {
		t.Errorf("actions came by %s", records)
	}
}
