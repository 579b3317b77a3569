package stripesync

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// tombstone returns a snapshot that ends a subscription and leaves it with its owner and its prices, whose plan a protection may hold.
func (r reader) tombstone(ctx context.Context, id string) (FetchedSubscription, error) {
	rows, err := r.subscriptionRows(ctx, []string{id})
	if err != nil {
		return FetchedSubscription{}, err
	}
	stored, err := factsOrNone[rules.Subscription](id, rows[id].Facts)
	if err != nil {
		return FetchedSubscription{}, err
	}
	type price struct {
		ID      string `json:"id"`
		Product string `json:"product"`
	}
	type item struct {
		ID       string `json:"id"`
		Price    price  `json:"price"`
		Quantity int64  `json:"quantity,omitzero"`
	}
	snapshot := struct {
		Items    []item          `json:"items"`
		ID       string          `json:"id"`
		Object   stripeapi.Kind  `json:"object"`
		Status   string          `json:"status"`
		Customer string          `json:"customer"`
		Created  schema.Time     `json:"created"`
		Metadata schema.Metadata `json:"metadata"`
	}{ID: id, Object: stripeapi.Subscription, Status: rules.StatusMissing, Customer: rows[id].CustomerID, Created: schema.TimeOf(rows[id].Since)}
	for _, known := range stored.Snapshots {
		if known.Event == rows[id].EventID {
			snapshot.Metadata = known.Metadata
			for _, it := range known.Items {
				snapshot.Items = append(snapshot.Items, item{it.ID, price{it.Price, it.Product}, it.Quantity})
			}
		}
	}
	text, err := json.Marshal(snapshot, json.Deterministic(true))
	return newFetchedSubscription(schema.Fetched{JSON: text, At: r.stripe.Now()}), err
}
