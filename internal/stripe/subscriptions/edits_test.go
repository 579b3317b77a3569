package subscriptions

import (
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

func TestAPlanItemOfQuantityZeroIsNotBilledBesideAnother(t *testing.T) {
	t.Parallel()
	team, pro := rules.Plan{Name: "team", Prices: []string{"price_team"}}, rules.Plan{Name: "pro", Prices: []string{"price_pro"}}
	r := itemRequest{request: &request{policy: &rules.Policy{Catalog: rules.Catalog{Plans: []rules.Plan{team, pro}}}}, plan: team}
	idle, billed := schema.Item{ID: "si_team", Price: "price_team", ZeroQuantity: true}, schema.Item{ID: "si_pro", Price: "price_pro", Quantity: 1}

	s := &subscription{Subscription: &schema.Subscription{Items: []schema.Item{idle, billed}}, stored: &store.Derived{}}
	if edits, err := r.edits(t.Context(), s, s.Items); err == nil {
		t.Errorf("beside pro, got %+v, which bills both plans", edits)
	}
	s.Items = s.Items[:1]
	if edits, err := r.edits(t.Context(), s, s.Items); err != nil || len(edits) != 1 || edits[0] != (edit{idle, withQuantity(idle, 1)}) {
		t.Errorf("alone, got %+v, %v", edits, err)
	}
}
