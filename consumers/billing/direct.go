package billing

import (
	"context"
	"errors"
	"fmt"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

// maxHeldDirectly is the number of held events from which a catch-up or an import holds no more, and fails.
const maxHeldDirectly = 100

// applyDirectly applies messages that did not come through the stream, and returns a receipt for each.
func (w *Writer) applyDirectly(ctx context.Context, source store.Source, messages []schema.Message) (all []schema.Receipt, err error) {
	commit := func(ctx context.Context, messages []schema.Message) error {
		var receipts []schema.Receipt
		err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) (err error) {
			if receipts, err = w.apply(ctx, tx, source, messages); err != nil {
				return err
			}
			return deadletter.Record(ctx, tx, schema.StreamStripe, messages, receipts)
		})
		if err == nil {
			all = append(all, receipts...)
		}
		return err
	}
	err = db.Isolate(ctx, w.config.Pool, messages, commit, func(ctx context.Context, message schema.Message, _ db.Verdict, cause string) error {
		// Other callers act on the rows afterwards, so they must learn that the event had no effect.
		if source != store.SourceCatchUp && source != store.SourceImport {
			return errors.New(cause)
		}
		err := w.holdEvent(ctx, message, cause)
		if err == nil {
			all = append(all, schema.Receipt{Outcome: schema.OutcomeHeld, Detail: cause})
		}
		return err
	})
	return all, err
}

// holdEvent leaves an event to the consumers. Stripe's events may be applied in any order, so any partition will do.
func (w *Writer) holdEvent(ctx context.Context, message schema.Message, cause string) error {
	queries := db.New(w.config.Pool)
	streams, err := queries.SummarizeHeldEvents(ctx)
	if err != nil {
		return err
	}
	for _, held := range streams {
		if held.Stream == string(schema.StreamStripe) && held.Events >= maxHeldDirectly {
			return fmt.Errorf("%d events are held already, and another meets an obstacle: %s", held.Events, cause)
		}
	}
	return queries.HoldEvent(ctx, deadletter.Held(schema.StreamStripe, 0, message, cause))
}
