// Package notices decides what an application is told, and stores it until the sender in app/notify has delivered it.
//
// A notice is stored in the transaction that causes it, once for each URL. A user's notices for one URL form a queue,
// of which only the first is ever being sent. So they arrive in order, and one that fails holds up nobody else.
package notices

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

// A Type says what a notice is about.
type Type string

// The types.
const (
	EntitlementChanged Type = "entitlement.changed"
	PaymentSucceeded   Type = "payment.succeeded"
	PaymentRefunded    Type = "payment.refunded"
	PaymentFailed      Type = "payment.failed"
	PaymentRecovered   Type = "payment.recovered"
	TrialEnding        Type = "trial.ending"
	AccessEnding       Type = "access.ending"
	FindingOpened      Type = "finding.opened"
)

// An Outbox collects the notices of one transaction, in order. Its zero value is ready.
type Outbox struct {
	params db.StoreNoticesParams
	ids    map[string]bool
	err    error
}

// add queues a notice that its user is told only once. The occasion tells it from their others of that type.
func add[Data any](o *Outbox, kind Type, user, occasion string, data Data) {
	mark := markOf(kind, occasion)
	enqueue(o, "msg_"+digest(user, mark), kind, user, mark, data)
}

func markOf(kind Type, occasion string) string { return string(kind) + " " + occasion }

// digest makes a notice's id from its cause. So when a database that went back meets
// the cause again, the application gets an id that it knows, and sends no second email.
func digest(cause ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", cause))
	return hex.EncodeToString(sum[:14])
}

// enqueue queues a notice. One with a mark is stored only if its user has had none with that mark.
func enqueue[Data any](o *Outbox, id string, kind Type, user, mark string, data Data) {
	if o.ids[id] {
		return
	}
	if o.ids == nil {
		o.ids = map[string]bool{}
	}
	o.ids[id] = true
	encoded, err := json.Marshal(data, json.Deterministic(true))
	o.err = errors.Join(o.err, err)
	p := &o.params
	p.Ids = append(p.Ids, id)
	p.UserIds = append(p.UserIds, user)
	p.Types = append(p.Types, string(kind))
	p.Marks = append(p.Marks, mark)
	p.Data = append(p.Data, encoded)
}

// Empty reports whether there is nothing to store.
func (o *Outbox) Empty() bool { return len(o.params.Ids) == 0 }

// Store stores the notices as part of tx. It locks their queues, so it must come after the transaction's other row locks.
func (o *Outbox) Store(ctx context.Context, tx *db.Tx) error {
	if o.err != nil || o.Empty() {
		return o.err
	}
	return tx.Later.StoreNotices(ctx, o.params)
}

type changeData struct {
	UserID  string         `json:"user_id"`
	Version int64          `json:"version"`
	Source  string         `json:"source"`
	Causes  jsontext.Value `json:"causes"`
	Before  jsontext.Value `json:"before"`
	After   jsontext.Value `json:"after"`
}

// LastChange tells of the last of the entries that are being appended to the change feed.
func (o *Outbox) LastChange(feed db.AppendChangesParams) {
	i := len(feed.UserIds) - 1
	data := changeData{feed.UserIds[i], feed.Versions[i], feed.Source, feed.Causes[i], feed.Before[i], feed.After[i]}
	// Most notices are of this type. Versions follow the clock, so ids that begin with one are inserted at the end of their index.
	id := fmt.Sprintf("msg_%014x%s", data.Version, digest(data.UserID))
	enqueue(o, id, EntitlementChanged, data.UserID, "", data)
}

type findingData struct {
	UserID         *string `json:"user_id"`
	Kind           string  `json:"kind"`
	SubscriptionID *string `json:"subscription_id"`
	Detail         string  `json:"detail"`
}

// Findings tells of those findings that are not open yet. It must be called before they are stored.
// One that the writer and reconciliation both see is told once.
func (o *Outbox) Findings(ctx context.Context, tx *db.Tx, p db.ReplaceFindingsParams) error {
	if len(p.FindingSubjects) == 0 {
		return nil
	}
	rows, err := tx.ListOpenFindingKinds(ctx, p.FindingSubjects)
	if err != nil {
		return fmt.Errorf("read the open findings: %w", err)
	}
	open := make(map[db.ListOpenFindingKindsRow]bool, len(rows))
	for _, row := range rows {
		open[row] = true
	}
	var opened []findingData
	var users, causes []string
	for i, subject := range p.FindingSubjects {
		if !open[db.ListOpenFindingKindsRow{Subject: subject, Kind: p.Kinds[i]}] {
			opened = append(opened, findingData{rules.OrNil(p.UserIds[i]), p.Kinds[i], rules.OrNil(p.SubscriptionIds[i]), p.Details[i]})
			users = append(users, p.UserIds[i])
			causes = append(causes, digest(subject, p.SubscriptionIds[i], p.Kinds[i], p.Details[i]))
		}
	}
	if len(opened) == 0 {
		return nil
	}
	// A finding may close and open again in the same words, so its openings are numbered.
	// The count goes back with the database, and a replayed opening gets the number that it had.
	stems := make([]string, len(causes))
	for i, cause := range causes {
		stems[i] = markOf(FindingOpened, cause)
	}
	earlier, err := tx.CountNumberedMarks(ctx, users, stems)
	if err != nil {
		return fmt.Errorf("count the findings' earlier openings: %w", err)
	}
	for i, data := range opened {
		add(o, FindingOpened, users[i], fmt.Sprintf("%s %d", causes[i], earlier[i]+1), data)
	}
	return nil
}
