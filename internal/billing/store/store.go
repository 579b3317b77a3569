// Package store turns billing rows into the values that the rules work on, for
// the writer and for everything that reads beside it.
package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// ErrUnknown reports an id that Pawl has no record of.
var ErrUnknown = errors.New("not known")

// State returns the derived columns of a subscription's row.
func State(row db.PawlSubscription) rules.State {
	state := rules.State{
		ID:            row.ID,
		User:          row.UserID,
		Customer:      row.CustomerID,
		Kind:          rules.Kind(row.Kind),
		Event:         row.EventID,
		Deadline:      rules.Deadline{Until: schema.TimeOf(row.AccessUntil), Reason: rules.Reason(row.Reason)},
		Floor:         schema.TimeOf(row.ProtectedUntil),
		RevokedAt:     schema.TimeOf(row.RevokedAt),
		Live:          row.Live,
		Since:         schema.TimeOf(row.Since),
		Renewed:       schema.TimeOf(row.RenewedAt),
		BillingAnchor: schema.TimeOf(row.BillingAnchor),
		Terms: rules.Terms{
			Status:        row.Status,
			Plan:          row.Plan,
			Price:         row.PriceID,
			Interval:      row.PriceInterval,
			Quantity:      row.Quantity,
			ZeroQuantity:  row.ZeroQuantity,
			PeriodStart:   schema.TimeOf(row.PeriodStart),
			PeriodEnd:     schema.TimeOf(row.PeriodEnd),
			TrialEnd:      schema.TimeOf(row.TrialEnd),
			CancelAt:      schema.TimeOf(row.CancelAt),
			PauseBehavior: row.PauseBehavior,
		},
	}
	// What cannot be read counts as none, so that a repair can write it again.
	if json.Unmarshal(row.Grants, &state.Grants) != nil || len(state.Grants) == 0 {
		state.Grants = nil
	}
	if json.Unmarshal(row.Metered, &state.Metered) != nil {
		state.Metered = rules.Metered{}
	}
	return state
}

// Facts reads the facts column of the row with this id.
func Facts[F any](id string, stored []byte) (*F, error) {
	facts := new(F)
	if err := json.Unmarshal(stored, facts); err != nil {
		return nil, fmt.Errorf("read the stored facts of %s: %w", id, err)
	}
	return facts, nil
}

// A Subscription is a subscription as the API shows it.
type Subscription struct {
	ID              string       `json:"id"`
	UserID          *string      `json:"user_id"`
	CustomerID      *string      `json:"customer_id"`
	Status          *string      `json:"status"`
	Plan            *string      `json:"plan"`
	AccessUntil     *time.Time   `json:"access_until"`
	Reason          rules.Reason `json:"reason"`
	CancelAt        *time.Time   `json:"cancel_at"`
	Protected       bool         `json:"protected"`
	ProtectedUntil  *time.Time   `json:"protected_until"`
	RevokedAt       *time.Time   `json:"revoked_at"`
	PauseCollection *string      `json:"pause_collection"`
}

// GetSubscription returns a subscription, or ErrUnknown.
func GetSubscription(ctx context.Context, q *db.Queries, id string) (Subscription, error) {
	row, err := q.GetSubscription(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return Subscription{}, ErrUnknown
	}
	if err != nil {
		return Subscription{}, err
	}
	facts, err := Facts[rules.Subscription](id, row.Facts)
	if err != nil {
		return Subscription{}, err
	}
	return Subscription{
		ID: id, UserID: rules.OrNil(row.UserID), CustomerID: rules.OrNil(row.CustomerID), Status: rules.OrNil(row.Status),
		Plan: rules.OrNil(row.Plan), AccessUntil: row.AccessUntil, Reason: rules.Reason(row.Reason), CancelAt: row.CancelAt,
		Protected: facts.Protection != nil, ProtectedUntil: row.ProtectedUntil, RevokedAt: row.RevokedAt,
		PauseCollection: rules.OrNil(row.PauseBehavior),
	}, nil
}
