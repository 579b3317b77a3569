package billing

import (
	"context"
	"errors"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/platform/held"
	"github.com/pawl/pawl/schema"
)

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
		// The consumers take it from here.
		err := db.InTx(ctx, w.config.Pool, func(tx *db.Tx) error {
			return held.Add(ctx, tx, held.Queue(schema.StreamStripe), cause, message)
		})
		if err == nil {
			all = append(all, schema.Receipt{Outcome: schema.OutcomeHeld, Detail: cause})
		}
		return err
	})
	return all, err
}
