package stripeapi_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

func newClient(t *testing.T, key, address string) *stripeapi.Client {
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: key, URL: address, Rate: 1000}))
	t.Cleanup(client.Close)
	return client
}

// simulate returns an account with the subscriptions sub_0, sub_1 and so on, each of two items.
func simulate(t *testing.T, subscriptions int) (*stripesim.Account, *stripesim.Server, *stripeapi.Client) {
	t.Parallel()
	account := stripesim.New(stripesim.Config{Start: time.Unix(1_700_000_000, 0)})
	price, addOn := account.AddPrice(stripesim.Price{Amount: 900}), account.AddPrice(stripesim.Price{Amount: 100})
	for i := range subscriptions {
		stripesim.Must(account.Subscribe(stripesim.Order{ID: fmt.Sprint("sub_", i), Price: price.ID, AddOns: []string{addOn.ID}}))
	}
	server := stripesim.Must(stripesim.Listen(account))
	t.Cleanup(server.Close)
	return account, server, newClient(t, " "+account.APIKey()+"\n", server.URL+"/")
}

func TestCheckKeyNamesTheMistakeAndNeverTheKey(t *testing.T) {
	for key, want := range map[string]string{
		"": "no Stripe API key", "pk_test_SECRET": "publishable", "whsec_SECRET": "signing secret", "SECRET": "does not begin", "sk_live_SECRET": "for live mode",
		"sk_org_live_SECRET": "for live mode",
	} {
		if err := stripeapi.CheckKey(key, false); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want %q", key, err, want)
		}
	}
	for _, key := range []string{"rk_live_SECRET", "sk_org_live_SECRET", "sk_org_SECRET"} {
		if err := stripeapi.CheckKey(key, true); err != nil {
			t.Error(err)
		}
	}
}

func TestAListingIsWholeOrEndsWithAnError(t *testing.T) {
	_, server, client := simulate(t, 5)
	list := func() (ids []string, last error) {
		for object, err := range client.List(t.Context(), stripeapi.Subscription, url.Values{"limit": {"2"}}) {
			if last = err; err == nil {
				ids = append(ids, object.ID())
			}
		}
		return ids, last
	}
	server.RateLimit(stripesim.ListSubscriptions, 1)
	if ids, err := list(); err != nil || !slices.Equal(ids, []string{"sub_4", "sub_3", "sub_2", "sub_1", "sub_0"}) {
		t.Errorf("got %v, %v", ids, err)
	}
	server.BreakListing(stripesim.ListSubscriptions, 1)
	if ids, err := list(); len(ids) != 2 || err == nil || !strings.Contains(err.Error(), "broke off after 2") {
		t.Errorf("got %v, %v", ids, err)
	}
}

func TestCutItemsAndLinesAreCompleted(t *testing.T) {
	_, server, client := simulate(t, 1)
	server.CutLists(1)
	subscription := stripesim.Must(client.Get(t.Context(), stripeapi.Subscription, "sub_0", "latest_invoice"))
	invoice := stripesim.Must(client.Detach(t.Context(), &subscription, "latest_invoice"))
	for field, object := range map[string][]byte{"items": subscription.JSON, "lines": invoice.JSON} {
		if list := gjson.GetBytes(object, field); !gjson.ValidBytes(object) || list.Get("has_more").Bool() || list.Get("data.#").Int() != 2 {
			t.Errorf("%s: %s", field, list.Raw)
		}
	}
}

func TestAStampIsOnStripesClockAndNeverLate(t *testing.T) {
	account, _, client := simulate(t, 1)
	began := account.Now()
	if at := stripesim.Must(client.Get(t.Context(), stripeapi.Subscription, "sub_0")).At; !at.Before(began) || at.Before(began.Add(-time.Minute)) {
		t.Errorf("a first answer dated %v is stamped %v; its request may have begun in the second before", began, at)
	}
	if at := stripesim.Must(client.Get(t.Context(), stripeapi.Subscription, "sub_0")).At; !at.Equal(began) {
		t.Errorf("a request that began after an answer dated %v is stamped %v", began, at)
	}
}

func TestAWriteIsRepeatedUnderOneKey(t *testing.T) {
	account, server, client := simulate(t, 1)
	refund := func() error {
		_, err := client.CreateRefund(t.Context(), "", url.Values{"charge": {account.Charges()[0].ID}, "amount": {"1"}})
		return err
	}
	server.LoseReply(stripesim.CreateRefund, 2)
	if err := refund(); err != nil || len(account.Refunds()) != 1 {
		t.Errorf("after lost answers: %v, and %d refunds", err, len(account.Refunds()))
	}
	server.FailAfterWork(stripesim.CreateRefund, 1)
	if err := refund(); stripeapi.Status(err) != http.StatusInternalServerError || stripeapi.Refused(err) {
		t.Errorf("a 500 must leave the outcome open: %v", err)
	}
	server.LoseReply(stripesim.CreateRefund, 1)
	server.RateLimit(stripesim.CreateRefund, 2)
	if err := refund(); stripeapi.Status(err) != http.StatusTooManyRequests || stripeapi.Refused(err) {
		t.Errorf("a refusal after a lost answer must leave the outcome open: %v", err)
	}
	server.RateLimit(stripesim.CreateRefund, 3)
	if err := refund(); !stripeapi.Refused(err) {
		t.Errorf("three refusals are a refusal: %v", err)
	}
}

func TestOnlyStripesWordMakesAnObjectMissing(t *testing.T) {
	account, server, client := simulate(t, 1)
	for id, missing := range map[string]bool{"sub_none": true, "../customers": true, "sub_0?x=": true, "": false} {
		if _, err := client.Get(t.Context(), stripeapi.Subscription, id); err == nil || stripeapi.NotFound(err) != missing {
			t.Errorf("%q: %v", id, err)
		}
	}
	if _, err := newClient(t, account.APIKey(), server.URL+"/elsewhere").Get(t.Context(), stripeapi.Subscription, "sub_0"); err == nil || stripeapi.NotFound(err) {
		t.Errorf("at a wrong address: %v", err)
	}
}

func TestAnswersThatAreNotStripes(t *testing.T) {
	for name, answer := range map[string]struct {
		status int
		body   string
	}{
		"a page":               {http.StatusOK, "<html>PRIVATE</html>"},
		"other JSON":           {http.StatusOK, `{"message":"PRIVATE"}`},
		"a list that has none": {http.StatusOK, `{"object":"list","has_more":true,"data":[]}`},
		"a list that repeats":  {http.StatusOK, `{"object":"list","has_more":true,"data":[{"id":"PRIVATE"}]}`},
		"a redirect":           {http.StatusFound, "PRIVATE"},
		"a plain 404":          {http.StatusNotFound, "PRIVATE"},
		"a gateway's error":    {http.StatusBadGateway, `{"error":"PRIVATE"}`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/moved" {
					t.Error("the redirect was followed")
				}
				w.Header().Set("Location", "/moved")
				w.WriteHeader(answer.status)
				_, _ = io.WriteString(w, answer.body)
			}))
			defer server.Close()
			var err error
			for _, err = range newClient(t, "sk_test_1", server.URL).List(t.Context(), stripeapi.Price, nil) {
				continue
			}
			if err == nil || !strings.Contains(err.Error(), "--stripe-api-url") || strings.Contains(err.Error(), "PRIVATE") || stripeapi.NotFound(err) {
				t.Errorf("got %v", err)
			}
			if answer.status >= http.StatusBadRequest && stripeapi.Status(err) != answer.status {
				t.Errorf("the status is lost: %v", err)
			}
		})
	}
}

func TestBackgroundWorkLeavesRoomForBuyers(t *testing.T) {
	account, server, _ := simulate(t, 1)
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: account.APIKey(), URL: server.URL, Rate: 2}))
	defer client.Close()
	began := time.Now()
	for range 2 {
		stripesim.Must(client.Background().Get(t.Context(), stripeapi.Subscription, "sub_0"))
	}
	if took := time.Since(began); took < 990*time.Millisecond {
		t.Errorf("at half of two calls a second, two took %s", took)
	}

	ctx, cancel := context.WithCancel(t.Context())
	gate := server.Hold(stripesim.GetSubscription)
	go func() {
		<-gate.Arrived()
		cancel()
	}()
	if _, err := client.Get(ctx, stripeapi.Subscription, "sub_0"); !errors.Is(err, context.Canceled) {
		t.Errorf("a call that was given up: %v", err)
	}
}

func TestNoEndpointIsCalledOver25TimesASecond(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"object": "charge"}`) }))
	defer server.Close()
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: "sk_live_1", URL: server.URL, Livemode: true}))
	defer client.Close()
	began := time.Now()
	for i := range 26 {
		stripesim.Must(client.Background().Get(t.Context(), stripeapi.Charge, fmt.Sprint("ch_", i)))
	}
	if took := time.Since(began); took < time.Second {
		t.Errorf("26 calls took %s", took)
	}
}

func TestEveryListedEventTypeHasARule(t *testing.T) {
	for _, types := range [][]string{stripeapi.NeededEventTypes, stripeapi.SpareEventTypes} {
		for _, eventType := range types {
			if event, _ := schema.DecodeStripeEvent(fmt.Appendf(nil, `{"id":"evt_1","type":%q}`, eventType)); event.Ignored != "" {
				t.Errorf("%s: %s", eventType, event.Ignored)
			}
		}
	}
}

func TestAMissingPermissionIsNamedWithoutTheKey(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": {"message": "The key 'rk_test_51****SECRET' lacks 'rak_charge_read'."}}`, http.StatusForbidden)
	}))
	defer server.Close()
	_, err := newClient(t, "rk_test_51abcdSECRET", server.URL).Get(t.Context(), stripeapi.Charge, "ch_1")
	if err == nil || strings.Contains(err.Error(), "SECRET") || !strings.Contains(err.Error(), "rak_charge_read") {
		t.Errorf("got %v", err)
	}
}
