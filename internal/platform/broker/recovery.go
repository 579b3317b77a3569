package broker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/schema"
)

// RoomToWrite is how much free space the embedded server needs before it is worth restarting.
const RoomToWrite = 2 * schema.MaxBodyBytes

// Err returns why the embedded server cannot store events, as the last call of Mend found.
func (b *Broker) Err() error {
	if err := b.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// Mend restarts the embedded server if it has stopped storing events and the disk has room.
// After one failed write, as on a full disk, the server refuses all writes until it is restarted.
// The connection comes back by itself. Mend must not run beside another Mend or Close.
func (b *Broker) Mend(ctx context.Context) error {
	if b.failure.Load() == nil {
		err := writeFailure(b.server.Load())
		if err == nil {
			return nil
		}
		b.failure.Store(&err)
	}
	if err := b.checkRoom(); err != nil {
		return fmt.Errorf("%w; free some space in --data-dir: %w", b.Err(), err)
	}
	zerolog.Ctx(ctx).Warn().Err(b.Err()).Msg("restarting the embedded NATS server, which had stopped storing events")
	b.stop()
	if err := b.start(); err != nil {
		return err
	}
	b.failure.Store(nil)
	return nil
}

func writeFailure(running *server.Server) error {
	if !running.JetStreamEnabled() {
		return errors.New("JetStream has shut itself down")
	}
	for _, problem := range running.Healthz(&server.HealthzOptions{Details: true}).Errors {
		// Only the text tells this from a problem that a restart would not cure, such as a stray folder.
		if strings.Contains(problem.Error, "write error") {
			return errors.New(problem.Error)
		}
	}
	return nil
}

// checkRoom writes a file, because free space alone does not show a quota or a read-only disk.
func (b *Broker) checkRoom() error {
	path := filepath.Join(b.Dir(), "probe")
	defer os.Remove(path) // If this fails, the next probe overwrites it.
	return os.WriteFile(path, make([]byte, RoomToWrite), 0o600)
}
