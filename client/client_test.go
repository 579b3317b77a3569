package client_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/client"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// must panics on an error, so that a story reads as its calls.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func codeOf[T any](_ T, err error) string { return client.ErrorCode(err) }

func TestTheGoClient(t *testing.T) {
	t.Parallel()
	w, ctx := newWorld(t), t.Context()
	pawl := must(client.New(client.Config{URL: w.Private + "/", Token: pawltest.APIToken + "\n", Timeout: pawltest.Patience}))
	const team = "org/ü 1?#%"

	t.Run("a free user reaches their limit", func(t *testing.T) {
		equal(t, must(pawl.Entitlement(ctx, team)).Plan, "free")
		first := must(pawl.Consume(ctx, team, "messages", 2, "m1"))
		equal(t, first, client.Usage{Allowed: true, Used: 2, Limit: 3, Remaining: 1, ResetsAt: first.ResetsAt})
		equal(t, must(pawl.Consume(ctx, team, "messages", 2, "m1")), first)
		equal(t, must(pawl.Consume(ctx, team, "messages", 2, "")).Allowed, false)
		equal(t, must(pawl.Usage(ctx, team))["messages"], first)
	})

	var bought client.Entitlement
	t.Run("they buy two seats", func(t *testing.T) {
		equal(t, must(pawl.Plans(ctx)).Plans[0].Prices[0].UnitAmount, new(int64(2000)))
		checkout := must(pawl.Checkout(ctx, client.Order{
			UserID: team, Plan: "pro", Quantity: 2, SuccessURL: "https://app.test/done", StripeParams: []byte(`{"locale": "de"}`),
		}))
		stripesim.Must(w.stripe.PayCheckout(checkout.SessionID))
		bought = must(pawl.SyncCheckout(ctx, checkout.SessionID))
		equal(t, bought.HasFeature("export"), true)
		equal(t, must(pawl.Consume(ctx, team, "messages", 1, "")).Limit, client.Unlimited)
		equal(t, must(pawl.Entitlements(ctx, []string{"nobody", team}))[1], bought)
		equal(t, strings.HasPrefix(must(pawl.Portal(ctx, team, "")), "http"), true)

		changes, next, err := pawl.Changes(ctx, "", time.Second)
		equal(t, must(changes, err)[len(changes)-1].After, bought)
		changes, _, err = pawl.Changes(ctx, next, 0)
		equal(t, len(must(changes, err)), 0)
	})
	t.Run("a member takes the second seat", func(t *testing.T) {
		equal(t, must(pawl.PutMember(ctx, team, "..", "editor")), client.Member{UserID: "..", Role: "editor"})
		equal(t, codeOf(pawl.PutMember(ctx, team, "cy", "")), "no_seat")
		member := must(client.New(client.Config{URL: w.Private, Token: strings.TrimPrefix(w.Bearer(".."), "Bearer ")}))
		equal(t, must(member.Entitlement(ctx, team)), client.Entitlement{
			UserID: team, HasAccess: true, Plan: "pro", Features: bought.Features, Limits: bought.Limits, AddOns: []string{},
		})
		equal(t, pawl.RemoveMember(ctx, team, ".."), nil)
		equal(t, must(pawl.Members(ctx, team, "")), client.Team{Members: []client.Member{{UserID: team, Role: "admin"}}, Seats: new(int64(2)), SeatsUsed: 1})
	})
	t.Run("they add a seat, cancel and think again", func(t *testing.T) {
		three := client.Item{Quantity: new(int64(3))}
		equal(t, must(pawl.PreviewItem(ctx, team, "pro", three)).AmountDue, 2000)
		equal(t, must(pawl.Billing(ctx, team)).Subscription.Items[0].Quantity, new(int64(2)))
		equal(t, must(pawl.PutItem(ctx, team, "pro", three)).Limits["seats"], 3)
		equal(t, must(pawl.Cancel(ctx, team, client.Cancellation{})).CancelAt, bought.CurrentPeriodEnd)
		equal(t, must(pawl.Resume(ctx, team, bought.SubscriptionID)).CancelAt, nil)
	})
	t.Run("access is given by hand", func(t *testing.T) {
		grant := must(pawl.PutGrant(ctx, "friend", "gift", client.ManualGrant{Plan: "pro", Quantity: new(int64(5))}))
		equal(t, must(pawl.Grants(ctx, "friend")), []client.Grant{grant})
		equal(t, must(pawl.Entitlement(ctx, "friend")).Limits["seats"], 5)
		equal(t, pawl.DeleteGrant(ctx, "friend", "gift"), nil)

		equal(t, must(pawl.Protect(ctx, bought.SubscriptionID, client.Protection{})).Protected, true)
		equal(t, pawl.Unprotect(ctx, bought.SubscriptionID), nil)
		equal(t, pawl.LinkCustomer(ctx, bought.CustomerID, team), nil)
		equal(t, must(pawl.Subscription(ctx, bought.SubscriptionID)).Protected, false)
	})
	t.Run("tasks are read", func(t *testing.T) {
		w.For(t).Must(http.MethodPost, "/v1/tasks/events?wait=30", `{"id": "r1", "type": "task.switch", "user_id": "bo", "day": "2026-10-01", "task": "Review"}`)
		day := must(pawl.WorkDay(ctx, "bo", "2026-10-01"))
		equal(t, must(pawl.WorkDays(ctx, "bo", "2026-10-01", "")), []client.WorkDay{day})
		equal(t, must(pawl.TaskResult(ctx, "bo", "r1")).EntryID, day.Entries[0].ID)
		equal(t, must(pawl.TaskSuggestions(ctx, "bo", "Re"))[0].Task, "Review")
	})
	w.expectAllRoutesCalled(t)

	t.Run("failures say what went wrong", func(t *testing.T) {
		_, err := pawl.Entitlements(ctx, []string{"a", ""})
		problem, _ := errors.AsType[*client.Error](err)
		equal(t, problem, &client.Error{Status: http.StatusBadRequest, Code: "invalid_request", Detail: "user_ids.1 is missing", Field: "user_ids.1"})
		equal(t, pawl.RemoveMember(ctx, team, "").Error(), "pawl: DELETE /v1/users/{id}/members/{member}: {member} is empty")

		behind := func(proxy string, timeout time.Duration) (client.Entitlement, error) {
			return must(client.New(client.Config{URL: w.others + proxy, Token: pawltest.APIToken, Timeout: timeout})).Entitlement(ctx, "bo")
		}
		equal(t, codeOf(behind("/html", pawltest.Patience)), "bad_answer")
		equal(t, codeOf(behind("/redirect", pawltest.Patience)), "bad_answer")
		_, err = behind("/silent", 50*time.Millisecond)
		equal(t, errors.Is(err, context.DeadlineExceeded), true)

		for _, config := range []client.Config{{URL: "127.0.0.1:8081", Token: "t"}, {URL: w.Private + "?a=b", Token: "t"}, {URL: w.Private}} {
			if _, err := client.New(config); err == nil {
				t.Errorf("%+v was taken", config)
			}
		}
	})
}
