// Package workload generates the requests of a load test, and the state that the database must be in afterwards.
package workload

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// A State is what any webhook handler should know of a subscription.
type State struct {
	User, Status, Price string
	PeriodEnd           int64
}

// Signed returns the request that delivers a Stripe event.
func Signed(body []byte) drive.Request {
	return drive.Request{Path: "/webhooks/stripe", Header: "Stripe-Signature: " + stripesim.Sign(body, rig.WebhookSecret, time.Now()), Body: body}
}

const (
	renewalPrice = "price_pro_month"
	daySeconds   = 24 * 60 * 60
)

// epoch is far ahead, so that no deadline passes during a run, but short of 2038: stripe-sync-engine keeps times in 32 bits.
var epoch = time.Date(2035, time.January, 1, 0, 0, 0, 0, time.UTC)

// Updates is an endless series of customer.subscription.updated events of 4.5 kB. They go round
// the subscriptions, and each moves a period on by a day, so each changes an entitlement.
type Updates struct {
	Subscriptions int
	padding       []byte
	// The simulator writes one event. The rest are copies with the blanks filled in, which costs far less.
	texts  [][]byte
	blanks []func(body []byte, n int) []byte
}

// NewUpdates returns the series for so many subscriptions.
func NewUpdates(subscriptions int) *Updates {
	stripe, first := subscribe(epoch, "the_user")
	renewed := stripesim.Must(stripe.EndPeriod(first.ID))
	events := stripe.Events()
	event := events[len(events)-1]
	event.Created = epoch.Add(time.Second)

	u := &Updates{Subscriptions: subscriptions}
	id := func(prefix string, of func(n int) int) func([]byte, int) []byte {
		return func(body []byte, n int) []byte { return appendID(body, prefix, of(n)) }
	}
	days := func(more int) func([]byte, int) []byte {
		return func(body []byte, n int) []byte { return strconv.AppendInt(body, u.day(n, more), 10) }
	}
	unix := func(t time.Time) string { return strconv.FormatInt(t.Unix(), 10) }
	itself, subscription := func(n int) int { return n }, func(n int) int { return n % subscriptions }
	blanks := map[string]func([]byte, int) []byte{
		event.ID: id("evt_", itself), renewed.LatestInvoice: id("in_", itself),
		first.ID: id("sub_", subscription), first.Customer: id("cus_", subscription), first.Items[0].ID: id("si_", subscription), "the_user": id("user_", subscription),
		unix(event.Created): days(0), unix(renewed.PeriodStart): days(0), unix(renewed.PeriodEnd): days(1),
	}
	payload, from := event.Payload(), 0
	for _, word := range regexp.MustCompile(`\w+`).FindAllIndex(payload, -1) {
		if blank := blanks[string(payload[word[0]:word[1]])]; blank != nil {
			u.texts, u.blanks, from = append(u.texts, payload[from:word[0]]), append(u.blanks, blank), word[1]
		}
	}
	u.texts = append(u.texts, bytes.Clone(payload[from:]))
	return u
}

// subscribe returns a simulated account with one monthly subscription.
func subscribe(start time.Time, user string) (*stripesim.Account, stripesim.Subscription) {
	// This is the one shape that stripe-go v76 reads, which the plain handler needs.
	stripe := stripesim.New(stripesim.Config{Seed: 1, Start: start, Format: stripesim.Format{Shape: stripesim.BeforeBasil, FullSize: true}})
	stripe.AddPrice(stripesim.Price{ID: renewalPrice, Product: "prod_pro", Amount: 2900})
	return stripe, stripesim.Must(stripe.Subscribe(stripesim.Order{Price: renewalPrice, Metadata: stripesim.Metadata{"user_id": user}}))
}

// appendID scatters ids, since ids in rising order would flatter every index.
func appendID(body []byte, prefix string, n int) []byte {
	return fmt.Appendf(body, "%s%d%08d", prefix, 1e15+(n+1)*618033988749%1e12, n)
}

// UserID returns the id of user n.
func UserID(n int) string { return string(appendID(nil, "user_", n)) }

// How a pgbench script draws one of so many :users, and writes their id.
const (
	PgbenchDraw   = "\\set n random(0, :users - 1)\n\\set scattered 1000000000000000 + (:n + 1) * 618033988749 % 1000000000000\n"
	PgbenchUserID = "'user_' || :scattered || lpad(:n, 8, '0')"
)

// EventID returns the id of event n.
func EventID(n int) string { return string(appendID(nil, "evt_", n)) }

// EventNumber is the inverse of EventID. It reports false for any other text.
func EventNumber(id string) (int, bool) {
	n, err := strconv.Atoi(id[min(len(id), len("evt_")+16):])
	return n, err == nil && EventID(n) == id
}

func (u *Updates) day(n, more int) int64 {
	return epoch.Unix() + int64(1+n/u.Subscriptions+more)*daySeconds
}

// Body appends event n to the scratch space.
func (u *Updates) Body(n int, body []byte) []byte {
	for i, blank := range u.blanks {
		body = blank(append(body, u.texts[i]...), n)
	}
	body = append(body, u.texts[len(u.blanks)]...)
	if u.padding != nil {
		body = fmt.Appendf(body[:bytes.LastIndexByte(body, '}')], `,"padding":"%s"}`, u.padding)
	}
	return body
}

// Pad makes the events from now on so many bytes longer, with text that does not compress.
func (u *Updates) Pad(size int) {
	for len(u.padding) < size {
		u.padding = append(u.padding, rand.Text()...)
	}
}

// Request returns the request that delivers event n.
func (u *Updates) Request(n int, scratch []byte) drive.Request { return Signed(u.Body(n, scratch)) }

// Truth returns, by subscription, the state after the first so many events.
func (u *Updates) Truth(events int) map[string]State {
	truth := map[string]State{}
	for n := max(0, events-u.Subscriptions); n < events; n++ {
		truth[string(appendID(nil, "sub_", n%u.Subscriptions))] = State{UserID(n % u.Subscriptions), "active", renewalPrice, u.day(n, 1)}
	}
	return truth
}

// WrongUsers counts the users with a subscription whose state is not the true one.
func WrongUsers(truth, got map[string]State) int {
	wrong := map[string]bool{}
	for id, want := range truth {
		if got[id] != want {
			wrong[want.User] = true
		}
	}
	return len(wrong)
}
