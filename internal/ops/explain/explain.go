// Package explain says why someone has access or lacks it, in plain words and with the evidence.
package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/userdata"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

// A Report shows at most this many of each, the newest.
const (
	maxSubscriptions = 20
	maxGrants        = 100
	maxPayments      = 50
	maxActions       = 50
	maxEvents        = 200
	maxChanges       = 50
	maxLetters       = 20
	maxTeams         = 20
)

// A Kind says what an id names. Besides these there are invoice, checkout and payment.
type Kind string

// The kinds.
const (
	KindUnknown      Kind = "unknown"
	KindUser         Kind = "user"
	KindCustomer     Kind = "customer"
	KindSubscription Kind = "subscription"
	KindEvent        Kind = "event"
	// KindObject is an id that events are filed under, though none of them was applied.
	KindObject Kind = "object"
)

// A Report is about one id. If that leads to a user, it covers all of the user's billing.
type Report struct {
	ID   string    `json:"id"`
	Kind Kind      `json:"kind"`
	At   time.Time `json:"at"`
	// Verdict is the answer in a sentence or two, and Advice what to look at or do next.
	Verdict string   `json:"verdict"`
	Advice  []string `json:"advice"`
	// Answer is the verdict in a customer's words, if the id leads to a user. Steps are the advice, each with its action.
	Answer *Answer `json:"answer"`
	Steps  []Step  `json:"steps"`

	// Event is set if the id is an event's.
	Event       *Event             `json:"event"`
	Entitlement *rules.Entitlement `json:"entitlement"`
	Customers   []string           `json:"customers"`
	Teams       []Team             `json:"teams"`
	// Grants has the latest deadline first.
	Grants        []store.Grant  `json:"grants"`
	Subscriptions []Subscription `json:"subscriptions"`
	// Payments and Actions have the newest first.
	Payments []Payment      `json:"payments"`
	Actions  []audit.Record `json:"actions"`
	// Events and Changes have the oldest first.
	Events      []Event             `json:"events"`
	Changes     []Change            `json:"changes"`
	Findings    []Finding           `json:"findings"`
	DeadLetters []deadletter.Letter `json:"dead_letters"`
	// Cut names the lists above from which entries were left out.
	Cut []string `json:"cut"`
}

// A Change is one step of the user's entitlement.
type Change struct {
	RecordedAt  time.Time    `json:"recorded_at"`
	Source      string       `json:"source"`
	Causes      []string     `json:"causes"`
	Version     int64        `json:"version"`
	HasAccess   bool         `json:"has_access"`
	AccessUntil *time.Time   `json:"access_until"`
	Reason      rules.Reason `json:"reason"`
	Plan        *string      `json:"plan"`
}

// A Finding is something about them that needs an operator.
type Finding struct {
	Kind     string    `json:"kind"`
	Subject  string    `json:"subject"`
	UserID   string    `json:"user_id"`
	Detail   string    `json:"detail"`
	OpenedAt time.Time `json:"opened_at"`
}

// An inquiry builds one Report.
type inquiry struct {
	Report
	q      *db.Queries
	policy *rules.Policy
	*userdata.Records
}

// Explain reports on a user, customer, subscription, event, invoice, Checkout
// session or payment. Spaces round the id, as pasting leaves them, do not matter.
func Explain(ctx context.Context, pool *pgxpool.Pool, id string) (Report, error) {
	stored, err := policy.Load(ctx, pool)
	if err != nil {
		return Report{}, err
	}
	report, err := explain(ctx, pool, stored, id)
	if trimmed := strings.TrimSpace(id); err == nil && report.Kind == KindUnknown && trimmed != id {
		return explain(ctx, pool, stored, trimmed)
	}
	return report, err
}

func explain(ctx context.Context, pool *pgxpool.Pool, stored *rules.Policy, id string) (Report, error) {
	in := &inquiry{Report: Report{ID: id, Kind: KindUnknown}, policy: stored}
	if err := schema.CheckID(id); err != nil {
		in.Verdict = fmt.Sprintf("The id %v.", err)
		return in.Report, nil
	}
	// One snapshot, so that the words and the evidence agree.
	err := pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		in.q = db.New(tx)
		for _, step := range []func(context.Context) error{
			in.identify, in.readEvents, in.readUser, in.readTeams, in.readGrants, in.readSubscriptions, in.readPayments, in.readActions, in.readTrouble, in.conclude,
		} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return in.Report, err
}

// identify follows the id up to its owner: from an event to a payment, an invoice, a subscription and a user at the longest.
func (in *inquiry) identify(ctx context.Context) (err error) {
	if in.At, err = in.q.GetAccessClock(ctx); err != nil {
		return err
	}
	var seed userdata.IDs
	var trail []string
	for id := in.ID; id != "" && !slices.Contains(trail, id); {
		trail = append(trail, id)
		meanings, err := in.q.Identify(ctx, id)
		if err != nil {
			return fmt.Errorf("look the id up: %w", err)
		}
		if len(meanings) == 0 {
			break
		}
		kind, parent := Kind(meanings[0].Kind), meanings[0].Parent
		if id == in.ID {
			in.Kind = kind
		}
		switch kind {
		case KindUser:
			seed.User = id
		case KindSubscription:
			seed.Subscription, seed.User, parent = id, parent, ""
		case KindCustomer:
			seed.Customer = id
			if seed.User, err = in.userOfCustomer(ctx, id, parent); err != nil {
				return err
			}
			parent = ""
		}
		id = parent
	}
	if in.Kind == KindUnknown { // A user who has no row yet may be named by a dead letter or a Checkout.
		seed.User = in.ID
	}
	if in.Records, err = userdata.Gather(ctx, in.q, in.policy, seed); err != nil {
		return err
	}
	in.Report.Customers = slices.Clone(in.Records.Customers)
	for _, s := range in.Records.Subscriptions {
		// Refunds are filed under the customer, whoever owns that.
		if s.Customer != "" && !slices.Contains(in.Report.Customers, s.Customer) {
			in.Report.Customers = append(in.Report.Customers, s.Customer)
		}
	}
	in.Subjects = slices.Concat(in.Subjects, in.Report.Customers, trail)
	return nil
}

// userOfCustomer returns a customer's owner or, if it has none, the one user who has all that it pays for.
func (in *inquiry) userOfCustomer(ctx context.Context, id, owner string) (string, error) {
	if owner != "" {
		return owner, nil
	}
	users, err := in.q.ListUsersOfOwnerlessCustomer(ctx, id)
	if len(users) != 1 {
		return "", err
	}
	return users[0], err
}

func (in *inquiry) readActions(ctx context.Context) error {
	records, err := audit.About(ctx, in.q, in.User, in.Subjects, maxActions+1)
	in.Actions = cut(in, "actions", records, maxActions)
	return err
}

func (in *inquiry) readTrouble(ctx context.Context) error {
	findings, err := in.q.FindFindings(ctx, append(in.Subjects, in.User))
	if err != nil {
		return fmt.Errorf("read findings: %w", err)
	}
	for _, f := range findings {
		in.Findings = append(in.Findings, Finding{f.Kind, f.Subject, f.UserID, f.Detail, f.OpenedAt})
	}
	letters, err := in.Records.DeadLetters(ctx, in.q, in.Subjects, maxLetters+1)
	in.Report.DeadLetters = cut(in, "dead_letters", letters, maxLetters)
	return err
}

func (in *inquiry) readUser(ctx context.Context) error {
	if in.User == "" {
		return nil
	}
	entitlement, err := store.Entitlement(ctx, in.q, in.User)
	if err != nil {
		return err
	}
	in.Entitlement = &entitlement
	rows, err := in.q.ListNewestChangesOfUser(ctx, in.User, maxChanges+1)
	if err != nil {
		return fmt.Errorf("read changes: %w", err)
	}
	for _, row := range slices.Backward(cut(in, "changes", rows, maxChanges)) {
		change := Change{RecordedAt: row.RecordedAt, Source: row.Source}
		if err := json.Unmarshal(row.After, &change); err != nil {
			return fmt.Errorf("read change %d: %w", row.ID, err)
		}
		if err := json.Unmarshal(row.Causes, &change.Causes); err != nil {
			return fmt.Errorf("read change %d: %w", row.ID, err)
		}
		in.Changes = append(in.Changes, change)
	}
	return nil
}

func cut[T any](in *inquiry, name string, list []T, limit int) []T {
	if len(list) <= limit {
		return list
	}
	in.Cut = append(in.Cut, name)
	return list[:limit]
}
