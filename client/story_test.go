//go:build story

// One customer's story, which calls every method of the client. It needs a running Pawl,
// so internal/app/clienttest starts one and runs it, as part of `go test ./...` at the repository's top.

package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/client"
)

var (
	settings    = flag.String("settings", "", "the world, as JSON")
	noticesFile = flag.String("notices", "", "a file that holds a JSON array of notices which Pawl sent")
)

const team = "org/ü 1?#%"

type world struct {
	URL   string
	Token string
	// MemberToken is the JWT of the user "bo".
	MemberToken string
	// Others is a server that stands for broken proxies, for a buyer who pays, and for an operator who restarts Pawl.
	Others string
}

func (w world) client(url string) *client.Client {
	return must(client.New(client.Config{URL: url, Token: w.Token, Timeout: time.Minute}))
}

func (w world) post(url, body string) {
	request := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+w.Token)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		panic(err)
	}
	response.Body.Close()
}

func TestTheGoClient(t *testing.T) {
	var w world
	equal(t, json.Unmarshal([]byte(*settings), &w), nil)
	ctx := context.Background()
	pawl := must(client.New(client.Config{URL: w.URL + "/", Token: w.Token + "\n", Timeout: time.Minute}))

	t.Run("a free user reaches their limit", func(t *testing.T) {
		equal(t, must(pawl.Entitlement(ctx, team)).Plan, "free")
		first := must(pawl.Consume(ctx, team, "messages", 2, "m1"))
		equal(t, first, client.Usage{Allowed: true, Used: 2, Limit: 3, Remaining: 1, ResetsAt: first.ResetsAt})
		equal(t, must(pawl.Consume(ctx, team, "messages", 2, "m1")), first)
		equal(t, must(pawl.Consume(ctx, team, "messages", 2, "")).Allowed, false)
		equal(t, must(pawl.Usage(ctx, team))["messages"], first)
		equal(t, must(pawl.Count(ctx, team, "messages", client.Use{Amount: 5, ID: "m2", Done: true})).Used, 7)
		equal(t, must(pawl.Count(ctx, team, "messages", client.Use{Amount: -9, GivesBack: "m2"})).Used, 2)
		equal(t, must(pawl.UsageHistory(ctx, team, "messages"))[0].Used, 2)
	})

	var bought client.Entitlement
	t.Run("they buy two seats", func(t *testing.T) {
		equal(t, must(pawl.Plans(ctx)).Plans[0].Prices[0].UnitAmount, pointer(int64(2000)))
		checkout := must(pawl.Checkout(ctx, client.Order{
			UserID: team, Plan: "pro", Quantity: 2, SuccessURL: "https://app.test/done", StripeParams: []byte(`{"locale": "de"}`),
		}))
		w.post(w.Others+"/pay/"+checkout.SessionID, "")
		bought = must(pawl.SyncCheckout(ctx, checkout.SessionID))
		equal(t, bought.HasFeature("export"), true)
		equal(t, must(pawl.Consume(ctx, team, "messages", 1, "")).Limit, client.Unlimited)
		equal(t, must(pawl.Entitlements(ctx, []string{"nobody", team}))[1], bought)
		equal(t, len(must(pawl.Entitlements(ctx, nil))), 0)
		equal(t, strings.HasPrefix(must(pawl.Portal(ctx, team, "")), "http"), true)
		equal(t, must(pawl.PutCustomer(ctx, team, client.Payer{Name: pointer("Acme")})).Name, "Acme")

		changes, next, err := pawl.Changes(ctx, "", time.Second)
		equal(t, must(changes, err)[len(changes)-1].After, bought)
		changes, _, err = pawl.Changes(ctx, next, 0)
		equal(t, len(must(changes, err)), 0)
	})
	t.Run("a member takes the second seat", func(t *testing.T) {
		equal(t, must(pawl.PutMember(ctx, team, "..", "editor")), client.Member{UserID: "..", Role: "editor", Seated: true})
		equal(t, pawl.RemoveMember(ctx, team, ".."), nil)
		must(pawl.PutMember(ctx, team, "bo", ""))
		equal(t, codeOf(pawl.PutMember(ctx, team, "cy", "")), "no_seat")
		equal(t, must(pawl.Member(ctx, team, "bo")).Seated, true)
		member := must(client.New(client.Config{URL: w.URL, Token: w.MemberToken, Timeout: time.Minute}))
		equal(t, must(member.Entitlement(ctx, team)), client.Entitlement{
			Seated: true,
			UserID: team, HasAccess: true, Plan: "pro", Features: bought.Features, Limits: bought.Limits, AddOns: []string{},
		})
		equal(t, pawl.RemoveMember(ctx, team, "bo"), nil)
		equal(t, must(pawl.Members(ctx, team, "")), client.Team{Members: []client.Member{{UserID: team, Role: "admin", Seated: true}}, Seats: pointer(int64(2)), SeatsUsed: 1})
	})
	t.Run("they add a seat, cancel and think again", func(t *testing.T) {
		three := client.Item{Quantity: pointer(int64(3))}
		equal(t, must(pawl.PreviewItem(ctx, team, "pro", three)).AmountDue, 2000)
		equal(t, must(pawl.Billing(ctx, team)).Subscription.Items[0].Quantity, pointer(int64(2)))
		equal(t, must(pawl.Invoices(ctx, team, "")).Invoices[0].AmountPaid, 4000)
		equal(t, must(pawl.PutItem(ctx, team, "pro", three)).Limits["seats"], 3)
		equal(t, must(pawl.Cancel(ctx, team, client.Cancellation{})).CancelAt, bought.CurrentPeriodEnd)
		equal(t, must(pawl.Resume(ctx, team, bought.SubscriptionID)).CancelAt, nil)
		equal(t, must(pawl.PreviewItem(ctx, team, "pro", client.Item{Quantity: pointer(int64(2)), At: "period_end"})).EffectiveAt, bought.CurrentPeriodEnd)
	})
	t.Run("they have a discount for a while, and no trial to end", func(t *testing.T) {
		four := client.Item{Quantity: pointer(int64(4))}
		must(pawl.PutDiscount(ctx, team, client.Discount{Coupon: "half"}))
		discounted := must(pawl.PreviewItem(ctx, team, "pro", four)).Total
		must(pawl.DeleteDiscount(ctx, team, bought.SubscriptionID))
		equal(t, must(pawl.PreviewItem(ctx, team, "pro", four)).Total-discounted, 4000)
		equal(t, must(pawl.PreviewEndTrial(ctx, team, "")).Total, 0)
		equal(t, must(pawl.EndTrial(ctx, team, "")).CurrentPeriodEnd, bought.CurrentPeriodEnd)
	})
	t.Run("access is given by hand", func(t *testing.T) {
		grant := must(pawl.PutGrant(ctx, "friend", "gift", client.ManualGrant{Plan: "pro", Quantity: pointer(int64(5))}))
		equal(t, must(pawl.Grants(ctx, "friend")), []client.Grant{grant})
		equal(t, must(pawl.Entitlement(ctx, "friend")).Limits["seats"], 5)
		own := client.ManualGrant{Limits: map[string]float64{"seats": 9}, WhilePlan: "pro"}
		equal(t, must(pawl.PutGrant(ctx, "friend", "deal", own)).Limits, own.Limits)
		equal(t, pawl.DeleteGrant(ctx, "friend", "gift"), nil)
		equal(t, must(pawl.Erase(ctx, "friend")).UserID, "friend")
		equal(t, codeOf(pawl.Erase(ctx, team)), "still_billed")

		equal(t, must(pawl.Protect(ctx, bought.SubscriptionID, client.Protection{})).Protected, true)
		equal(t, pawl.Unprotect(ctx, bought.SubscriptionID), nil)
		equal(t, pawl.LinkCustomer(ctx, bought.CustomerID, team), nil)
		equal(t, must(pawl.Subscription(ctx, bought.SubscriptionID)).Protected, false)
	})
	t.Run("tasks are read", func(t *testing.T) {
		w.post(w.URL+"/v1/tasks/events?wait=30", `{"id": "r1", "type": "task.switch", "user_id": "bo", "day": "2026-10-01", "task": "Review"}`)
		day := must(pawl.WorkDay(ctx, "bo", "2026-10-01"))
		equal(t, must(pawl.WorkDays(ctx, "bo", "2026-10-01", "")), []client.WorkDay{day})
		equal(t, must(pawl.TaskResult(ctx, "bo", "r1")).EntryID, day.Entries[0].ID)
		equal(t, must(pawl.TaskSuggestions(ctx, "bo", "Re"))[0].Task, "Review")
	})
	t.Run("failures say what went wrong", func(t *testing.T) {
		_, err := pawl.Entitlements(ctx, []string{"a", ""})
		var problem *client.Error
		equal(t, errors.As(err, &problem), true)
		equal(t, problem, &client.Error{Status: http.StatusBadRequest, Code: "invalid_request", Detail: "user_ids.1 is missing", Field: "user_ids.1"})
		equal(t, pawl.RemoveMember(ctx, team, "").Error(), "pawl: DELETE /v1/users/{id}/members/{member}: {member} is empty")

		behind := func(proxy string, timeout time.Duration) (client.Entitlement, error) {
			return must(client.New(client.Config{URL: w.Others + proxy, Token: w.Token, Timeout: timeout})).Entitlement(ctx, "bo")
		}
		equal(t, codeOf(behind("/html", time.Minute)), "bad_answer")
		equal(t, codeOf(behind("/redirect", time.Minute)), "bad_answer")
		_, err = behind("/silent", 50*time.Millisecond)
		equal(t, errors.Is(err, context.DeadlineExceeded), true)
	})
	t.Run("Pawl restarts, and nobody is locked out", func(t *testing.T) {
		failures := 0
		// Pawl starts again only once a call has found it down.
		startOnFailure := transport(func(r *http.Request) (*http.Response, error) {
			r.Close = true
			response, err := http.DefaultTransport.RoundTrip(r)
			if err != nil {
				failures++
				w.post(w.Others+"/start", "")
			}
			return response, err
		})
		pawl := must(client.New(client.Config{URL: w.URL, Token: w.Token, Timeout: time.Minute, Transport: startOnFailure}))

		w.post(w.Others+"/stop", "")
		equal(t, must(pawl.Entitlement(ctx, team)).Plan, "pro")
		w.post(w.Others+"/stop", "")
		equal(t, must(pawl.Consume(ctx, "di", "messages", 1, "")).Used, 1)
		equal(t, failures, 2)
	})
	t.Run("a lost reply never counts a use twice", func(t *testing.T) {
		equal(t, must(w.client(w.Others+"/lossy/a").Consume(ctx, "ed", "messages", 1, "m1")).Used, 1)
		equal(t, codeOf(w.client(w.Others+"/lossy/b").Consume(ctx, "ed", "messages", 1, "")), "bad_answer")
		equal(t, must(pawl.Usage(ctx, "ed"))["messages"].Used, 2)
	})
}

func TestTheNoticesThatPawlSent(t *testing.T) {
	var bodies []json.RawMessage
	equal(t, json.Unmarshal(must(os.ReadFile(*noticesFile)), &bodies), nil)
	byType := map[string]client.Notice{}
	for _, body := range bodies {
		n := must(client.ParseNotice(body))
		byType[n.Type] = n
	}
	end := byType["access.ending"].Access.EndsAt
	equal(t, end.After(time.Now()), true)
	equal(t, byType["access.ending"].Access.UserID, "ann")
	equal(t, byType["entitlement.changed"].Change.After.Plan, "pro")
	equal(t, byType["payment.failed"].Payment.NextAttemptAt, &end)
	equal(t, byType["trial.ending"].Trial.CancelAt, &end)
	equal(t, byType["usage.threshold"].Usage.Percent, 80)
	equal(t, byType["finding.opened"].Finding.SubscriptionID, "sub_B")
}

func pointer[T any](value T) *T { return &value }
