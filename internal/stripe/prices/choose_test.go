package prices

import (
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
)

func TestAMistypedPlanIsNamed(t *testing.T) {
	t.Parallel()
	list, _, _ := newList(t)
	catalog := rules.Catalog{Plans: []rules.Plan{{Name: "pro", Prices: []string{"pro_monthly"}}}}
	if _, _, err := list.Choose(t.Context(), catalog, Choice{Plan: "por"}); err == nil || !strings.Contains(err.Error(), `"por"`) {
		t.Errorf("got %v, want the name that was given", err)
	}
}
