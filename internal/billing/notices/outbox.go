// Package notices decides what an application is told, and stores it until the sender in app/notify has delivered it.
//
// A notice is stored in the transaction that causes it, once for each URL. A user's notices for one URL form a queue,
// of which only the first is ever being sent. So they arrive in order, and one that fails holds up nobody else.
package notices

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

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
	PaymentFailed      Type = "payment.failed"
	PaymentRecovered   Type = "payment.recovered"
	TrialEnding        Type = "trial.ending"
	AccessEnding       Type = "access.ending"
	FindingOpened      Type = "finding.opened"
)

// An Outbox collects the notices of one transaction, in order. Its zero value is ready.
type Outbox struct {
	params db.StoreNoticesParams
	marked map[[2]string]bool
	err    error
}

// add queues a notice. One with a mark is stored only if its user has had none with that mark.
func add[Data any](o *Outbox, kind Type, user, mark string, data Data) {
	if mark != "" {
		if mark = string(kind) + " " + mark; o.marked[[2]string{user, mark}] {
			return
		}
		if o.marked == nil {
			o.marked = map[[2]string]bool{}
		}
		o.marked[[2]string{user, mark}] = true
	}
	encoded, err := json.Marshal(data, json.Deterministic(true))
	o.err = errors.Join(o.err, err)
	// Ids that begin with the time keep the inserts at one end of their index.
	id := fmt.Sprintf("msg_%011x%s", time.Now().UnixMilli(), rand.Text()[:16])
	p := &o.params
	p.Ids, p.UserIds, p.Types = append(p.Ids, id), append(p.UserIds, user), append(p.Types, string(kind))
	p.Marks, p.Data = append(p.Marks, mark), append(p.Data, encoded)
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
	add(o, EntitlementChanged, feed.UserIds[i], "", changeData{feed.UserIds[i], feed.Versions[i], feed.Source, feed.Causes[i], feed.Before[i], feed.After[i]})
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
	for i, subject := range p.FindingSubjects {
		if !open[db.ListOpenFindingKindsRow{Subject: subject, Kind: p.Kinds[i]}] {
			add(o, FindingOpened, p.UserIds[i], "", findingData{rules.OrNil(p.UserIds[i]), p.Kinds[i], rules.OrNil(p.SubscriptionIds[i]), p.Details[i]})
		}
	}
	return nil
}
