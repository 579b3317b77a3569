// Package billing is the one writer of billing rows. Webhooks, fetched objects,
// an operator's links, protections and grants, repairs and passing deadlines all go
// through the same batch, which is safe in any order and under any concurrency.
package billing

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/schema"
)

// pageSize is the most rows of one kind that a command or a job puts in one transaction.
const pageSize = 500

// Config configures a Writer.
type Config struct {
	// Pool may be a transaction, so that a preview can roll everything back. The Writer is then for one goroutine.
	Pool db.Database
	// CanFetch says that there is a Stripe API key. Without one, a thin event is a dead letter.
	CanFetch bool
	// Sender, if set, is woken after a commit that may have stored notices.
	Sender Waker
	// Registry may be nil.
	Registry prometheus.Registerer
}

// A Waker is told that it has work. Wake must not wait.
type Waker interface{ Wake() }

// A Writer applies facts to the database. It is safe for concurrent use.
type Writer struct {
	config   Config
	policies policy.Cache
	metrics  *metrics
	// modeLog keeps a flood of the wrong mode's events to a line a minute.
	modeLog zerolog.Sampler
}

// New returns a Writer.
func New(config Config) *Writer {
	return &Writer{config: config, metrics: newMetrics(config.Registry), modeLog: &zerolog.BurstSampler{Burst: 1, Period: time.Minute}}
}

// Apply applies webhook events within tx and returns a receipt for each.
func (w *Writer) Apply(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
	return w.apply(ctx, tx, store.SourceWebhook, messages)
}

// Retry is Apply for dead letters that an operator sends again.
func (w *Writer) Retry(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
	return w.apply(ctx, tx, store.SourceRetry, messages)
}

func (w *Writer) apply(ctx context.Context, tx *db.Tx, source store.Source, messages []schema.Message) ([]schema.Receipt, error) {
	events := make([]*event, len(messages))
	for i, message := range messages {
		events[i] = decode(message)
	}
	b := w.newBatch(tx, source)
	repriced, err := b.admit(ctx, events)
	if err != nil {
		return nil, err
	}
	if err := b.touchSubscriptionsOf(ctx, repriced); err != nil {
		return nil, err
	}
	if err := inOrder(ctx, b.fileEvents, b.run, b.markStale, b.reportWrongMode); err != nil {
		return nil, err
	}
	receipts := make([]schema.Receipt, len(events))
	for i, e := range events {
		receipts[i] = e.receipt
	}
	return receipts, nil
}

func (b *batch) reportWrongMode(ctx context.Context) error {
	for _, e := range b.events {
		if !e.wrongMode {
			continue
		}
		log := zerolog.Ctx(ctx).Sample(b.modeLog)
		log.Warn().Str("event", e.ID).Bool("livemode", e.Livemode).Msg("an event of the other mode was ignored; check --stripe-mode")
		ignored := loss.New(schema.StreamStripe, loss.WrongMode, e.message.StoredAt, fmt.Sprintf("their livemode is %t, unlike Pawl's", e.Livemode))
		// Last, because all partitions write the same row.
		if err := loss.Record(ctx, b.tx.Last, ignored); err != nil {
			return err
		}
	}
	return nil
}

// Reject records, within tx, that a message failed on its own.
func (w *Writer) Reject(ctx context.Context, tx *db.Tx, message schema.Message, cause string) (schema.Receipt, error) {
	e := &event{message: message}
	// Only the links and the routing fields are read, because the decoder may be what failed.
	e.Links = schema.ReadLinks(message.Body)
	if route, err := schema.RouteStripeEvent(message.Body); err == nil && schema.CheckID(route.ID) == nil {
		e.ID = route.ID
		e.Type = db.Text(route.Type, schema.MaxKeyBytes)
	}
	e.receipt = schema.Receipt{ID: e.ID, Outcome: schema.OutcomeDead, Detail: cause}
	_, err := claim(ctx, tx, nil, store.SourceWebhook, []*event{e})
	return e.receipt, err
}

// ApplyEvents applies events that did not come through the stream, and keeps
// those that cannot be decoded as dead letters. They are committed a page at a
// time; applying them again after an error is harmless.
func (w *Writer) ApplyEvents(ctx context.Context, source store.Source, bodies [][]byte) ([]schema.Receipt, error) {
	var all []schema.Receipt
	for page := range slices.Chunk(bodies, pageSize) {
		messages := make([]schema.Message, len(page))
		for i, body := range page {
			route, _ := schema.RouteStripeEvent(body) // The decoder reports the same error.
			messages[i] = schema.Message{Key: route.Key, Body: body, StoredAt: time.Now()}
		}
		receipts, err := w.applyDirectly(ctx, source, messages)
		all = append(all, receipts...)
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

// ApplyFetched applies objects read from Stripe's API. Each becomes an event of
// Pawl's own, stamped with the time of its request, and competes like any other.
func (w *Writer) ApplyFetched(ctx context.Context, source store.Source, objects []schema.Fetched) ([]schema.Receipt, error) {
	stored, err := policy.Load(ctx, w.config.Pool)
	if err != nil {
		return nil, err
	}
	bodies := make([][]byte, len(objects))
	for i, object := range objects {
		if bodies[i], err = object.Event(string(source), stored.Livemode); err != nil {
			return nil, fmt.Errorf("a fetched object is not JSON: %w", err)
		}
	}
	return w.ApplyEvents(ctx, source, bodies)
}
