package bench

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/loadtest/internal/workload"
)

var pgbenchRate = regexp.MustCompile(`tps = ([\d.]+)`)

// pgbench returns how often a second four clients run a query, whose $1 is a user.
func (b *Bench) pgbench(ctx context.Context, c *contender, query string, plan ReadPlan) (float64, error) {
	cmd := exec.CommandContext(ctx, filepath.Join(b.Rig.Postgres.BinDir(), "pgbench"), "--no-vacuum", "--protocol=prepared", "--client=4", "--jobs=2",
		fmt.Sprint("--time=", max(1, int(plan.Duration.Seconds()))), fmt.Sprint("--define=users=", plan.Users), "--file=-", c.databaseURL)
	// The division fails unless the ids that the script draws are those of subscribers.
	check := "\\if :n % 1000 = 0\nSELECT 1 / has_access::integer FROM pawl.entitlement($1);\n\\endif\n"
	cmd.Stdin = strings.NewReader(strings.ReplaceAll(workload.PgbenchDraw+check+query+";", "$1", workload.PgbenchUserID))
	output, err := cmd.CombinedOutput()
	rate := pgbenchRate.FindSubmatch(output)
	if err != nil || rate == nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	return strconv.ParseFloat(string(rate[1]), 64)
}

// A PolicyTime is how long a signed-in user takes to count the rows that a policy lets through.
type PolicyTime struct {
	Using        string  `json:"using"`
	Milliseconds float64 `json:"ms"`
}

func timePolicies(ctx context.Context, c *contender, plan ReadPlan) (times []PolicyTime, _ error) {
	user, role := workload.UserID(0), c.database.Name+"_user"
	if _, err := c.database.Exec(ctx, fmt.Sprintf(`
		CREATE TABLE documents AS SELECT n AS id, '%s' AS owner_id FROM generate_series(1, %d) n;
		ANALYZE documents;
		ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
		CREATE POLICY paid ON documents USING (true);
		CREATE ROLE %s;
		GRANT SELECT ON documents TO %[3]s;
		SELECT pawl.grant_api('%[3]s')`, user, plan.PolicyRows, role)); err != nil {
		return nil, err
	}
	for _, using := range []string{"true", "(SELECT pawl_api.has_feature('export'))", "pawl_api.has_feature('export')", "pawl_api.has_feature('export', owner_id)"} {
		var took []time.Duration
		err := pgx.BeginFunc(ctx, c.database, func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, fmt.Sprintf(`ALTER POLICY paid ON documents USING (%s); SET LOCAL ROLE %s; SET LOCAL request.jwt.claims = '{"sub":"%s"}'`, using, role, user))
			for err == nil && len(took) < plan.Rounds {
				start, rows := time.Now(), 0
				if err = tx.QueryRow(ctx, "SELECT count(*) FROM documents").Scan(&rows); err == nil && rows != plan.PolicyRows {
					err = fmt.Errorf("it let %d of %d rows through", rows, plan.PolicyRows)
				}
				took = append(took, time.Since(start))
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("the policy %s: %w", using, err)
		}
		slices.Sort(took)
		times = append(times, PolicyTime{using, took[(len(took)-1)/2].Seconds() * 1000})
	}
	return times, nil
}
