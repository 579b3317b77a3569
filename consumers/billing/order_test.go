package billing_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pawl/pawl/internal/testkit/scenario"
)

// The same histories are drawn at every run. -rapid.seed=0 draws new ones.
func init() {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "150") // rapid has defined both.
}

// The rules' own property test takes the links as given. This one has the writer find them.
func TestRowsDoNotDependOnOrderOrBatching(t *testing.T) {
	t.Parallel()
	f, copies := newFixture(t), 0
	rows := func(events [][]byte, batch int) string {
		copies++
		suffix := fmt.Sprintf("copy%d", copies)
		for page := range slices.Chunk(events, batch) {
			var copied [][]byte
			for _, event := range page {
				copied = append(copied, scenario.Suffixed(event, suffix))
			}
			f.apply(copied...)
		}
		return strings.ReplaceAll(f.ask(`SELECT concat_ws(E'\n',
			(SELECT to_jsonb(s) - 'facts' FROM pawl.subscriptions s WHERE id = 'sub_A_' || $1),
			(SELECT to_jsonb(pawl.entitlement('user_1_' || $1)) - 'version'),
			(SELECT to_jsonb(pawl.entitlement('user_2_' || $1)) - 'version'),
			(SELECT string_agg(detail, ' ' ORDER BY kind) FROM pawl.findings WHERE subject = 'sub_A_' || $1))`, suffix), "_"+suffix, "")
	}
	rapid.Check(t, func(t *rapid.T) {
		events := scenario.RandomEvents(t)
		want, got := rows(events, len(events)), rows(scenario.Disorder(t, events), rapid.IntRange(1, 3).Draw(t, "batch"))
		if got != want {
			t.Fatalf("in one batch:\n%s\ndisordered:\n%s", want, got)
		}
	})
}
