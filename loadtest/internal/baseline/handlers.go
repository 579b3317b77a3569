package baseline

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stripe/stripe-go/v76"
	"github.com/stripe/stripe-go/v76/webhook"
)

var errNoItem = errors.New("the subscription has no item")

// A write is the two statements that an event calls for. The first argument is the row's id.
type write struct {
	lock, upsert string
	args         []any
}

func isOfInvoice(eventType string) bool { return strings.HasPrefix(eventType, "invoice.") }

// plain is the handler that most Go programs start with: ConstructEvent, stripe-go's structs, and a statement at a time.
func (h handler) plain(ctx context.Context, body []byte, signature string) error {
	event, err := webhook.ConstructEvent(body, signature, h.secret)
	if err != nil {
		return err
	}
	w, err := plainWrite(event)
	if err != nil {
		return err
	}
	return pgx.BeginFunc(ctx, h.pool, func(tx pgx.Tx) error {
		if tag, err := tx.Exec(ctx, insertEvent, event.ID, event.Type, body); err != nil || tag.RowsAffected() == 0 {
			return err
		}
		if _, err := tx.Exec(ctx, w.lock, w.args[0]); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, w.upsert, w.args...)
		return err
	})
}

func plainWrite(event stripe.Event) (write, error) {
	if isOfInvoice(string(event.Type)) {
		var in stripe.Invoice
		if err := stdjson.Unmarshal(event.Data.Raw, &in); err != nil {
			return write{}, err
		}
		return write{lockInvoice, upsertInvoice, []any{in.ID, in.Subscription.ID, in.Customer.ID, in.Status, in.AmountPaid, event.Created}}, nil
	}
	var s stripe.Subscription
	if err := stdjson.Unmarshal(event.Data.Raw, &s); err != nil {
		return write{}, err
	}
	if s.Items == nil || len(s.Items.Data) == 0 {
		return write{}, errNoItem
	}
	args := []any{s.ID, s.Metadata["user_id"], s.Customer.ID, s.Status, s.Items.Data[0].Price.ID, s.CurrentPeriodEnd, event.Created}
	return write{lockSubscription, upsertSubscription, args}, nil
}

type narrowEvent struct {
	ID      string `json:"id"`
	Type    string `json:"type"`
	Created int64  `json:"created"`
	Data    struct {
		Object struct {
			ID           string `json:"id"`
			Customer     string `json:"customer"`
			Status       string `json:"status"`
			PeriodEnd    int64  `json:"current_period_end"`
			Subscription string `json:"subscription"`
			AmountPaid   int64  `json:"amount_paid"`
			Metadata     struct {
				User string `json:"user_id"`
			} `json:"metadata"`
			Items struct {
				Data []struct {
					Price struct {
						ID string `json:"id"`
					} `json:"price"`
				} `json:"data"`
			} `json:"items"`
		} `json:"object"`
	} `json:"data"`
}

func (e *narrowEvent) write() (write, error) {
	o := e.Data.Object
	if isOfInvoice(e.Type) {
		return write{lockInvoice, upsertInvoice, []any{o.ID, o.Subscription, o.Customer, o.Status, o.AmountPaid, e.Created}}, nil
	}
	if len(o.Items.Data) == 0 {
		return write{}, errNoItem
	}
	args := []any{o.ID, o.Metadata.User, o.Customer, o.Status, o.Items.Data[0].Price.ID, o.PeriodEnd, e.Created}
	return write{lockSubscription, upsertSubscription, args}, nil
}

// tuned does the same with a fast decoder, lz4, and two round trips.
func (h handler) tuned(ctx context.Context, body []byte, signature string) error {
	if err := webhook.ValidatePayload(body, signature, h.secret); err != nil {
		return err
	}
	var event narrowEvent
	if err := json.Unmarshal(body, &event); err != nil {
		return err
	}
	w, err := event.write()
	if err != nil {
		return err
	}
	conn, err := h.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // The pool closes a connection that is left in a transaction.

	var first, second pgx.Batch
	first.Queue("BEGIN")
	first.Queue(insertEvent, event.ID, event.Type, body).Exec(func(tag pgconn.CommandTag) error {
		if tag.RowsAffected() > 0 {
			second.Queue(w.upsert, w.args...)
		}
		return nil
	})
	first.Queue(w.lock, w.args[0])
	if err := conn.SendBatch(ctx, &first).Close(); err != nil {
		return err
	}
	second.Queue("COMMIT")
	return conn.SendBatch(ctx, &second).Close()
}

// read is the least that a handler can do to say whether a user has access. It checks no token.
func (h handler) read(w http.ResponseWriter, r *http.Request) {
	var answer struct {
		UserID      string    `json:"user_id"`
		HasAccess   bool      `json:"has_access"`
		Plan        string    `json:"plan"`
		AccessUntil time.Time `json:"access_until"`
	}
	if err := h.pool.QueryRow(r.Context(), LookUp, r.PathValue("id")).Scan(&answer.UserID, &answer.HasAccess, &answer.Plan, &answer.AccessUntil); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = stdjson.NewEncoder(w).Encode(answer) // The sender checks the answer.
}
