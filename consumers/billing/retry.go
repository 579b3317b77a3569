package billing

import (
	"context"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// Retry is Apply for dead letters that an operator sends again.
func (w *Writer) Retry(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
	return w.apply(ctx, tx, store.SourceRetry, messages)
}
