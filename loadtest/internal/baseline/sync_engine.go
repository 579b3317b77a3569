package baseline

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed sync_engine.cjs
var syncEngineScript []byte

// SyncEngineStatesQuery is StatesQuery for the engine's tables. It keeps no record of events.
const SyncEngineStatesQuery = `SELECT id, metadata->>'user_id', status::text, items->'data'->0->'price'->>'id', current_period_end FROM stripe.subscriptions`

// SyncEngineInvoicesQuery is InvoicesQuery for the engine's tables.
const SyncEngineInvoicesQuery = "SELECT count(*), count(*) FILTER (WHERE status = 'paid') FROM stripe.invoices"

// InstallSyncEngine installs the engine from npm into a new folder, and returns the script that serves it.
// The script's arguments are an address, a database URL and a signing secret.
func InstallSyncEngine(ctx context.Context, dir string) (script string, err error) {
	script = filepath.Join(dir, "serve.cjs")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(script, syncEngineScript, 0o600)); err != nil {
		return "", err
	}
	install := exec.CommandContext(ctx, "npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund",
		"@supabase/stripe-sync-engine@0.48.5", "stripe@23.4.0")
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm install: %w\n%s", err, output)
	}
	return script, nil
}
