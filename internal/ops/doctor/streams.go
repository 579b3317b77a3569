package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	mib = 1 << 20
	// nearlyFull is the share of a stream's limit, in percent, from which it is reported.
	nearlyFull = 80
	startPawl  = "Start `pawl serve`, which creates it."
)

var streams = []schema.Stream{schema.StreamStripe, schema.StreamTasks}

func (r *Report) examineStreams(ctx context.Context, config broker.Config) {
	switch {
	case config.URL != "":
		r.examineServer(ctx, config)
	case config.DataDir != "":
		r.examineFolder(config.DataDir)
	default:
		r.section("streams").add(Skipped, "Give the --data-dir or --nats-url of `pawl serve`.", "No stream is named.")
	}
}

func (r *Report) examineServer(ctx context.Context, config broker.Config) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	t := r.section("nats")
	server, err := broker.Open(config)
	if err != nil {
		t.add(Failed, "Check --nats-url, its credentials and the server's version.", "%v", err)
		return
	}
	defer server.Close()
	if limit := server.Conn.MaxPayload(); limit <= schema.MaxBodyBytes {
		t.add(Warning, "Set max_payload: 2MB on the server.", "The server takes messages of %d bytes, too few for an event of 1 MiB that does not compress.", limit)
	}
	t.okIfSilent("NATS %s.", server.Conn.ConnectedServerVersion())

	for _, kind := range streams {
		t := r.section("stream " + kind.Name())
		var info *stream.Info
		handle, err := stream.New(server.Conn, stream.Config{Kind: kind})
		if err == nil {
			info, err = handle.Info(ctx)
		}
		switch {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			t.add(Warning, startPawl, "It does not exist yet.")
		case err != nil:
			t.add(Failed, "Check that JetStream is on, and that this NATS user may use it.", "%v", err)
		default:
			if info.Config.Replicas < 3 {
				t.add(Warning, "Set `sync_interval: always` in the server's jetstream block, or use --nats-replicas 3.",
					"With fewer than 3 copies, an event is safe from a power cut only if the server syncs each write, which a client cannot see.")
			}
			t.judgeStream(info.Config, int64(info.State.Bytes))
		}
	}
}

// examineFolder reads the embedded server's files, because the server has no port and only one process may open it.
func (r *Report) examineFolder(dataDir string) {
	var room int64
	for _, kind := range streams {
		t := r.section("stream " + kind.Name())
		switch config, used, err := readStream(filepath.Join(dataDir, "nats", "jetstream", "PAWL", "streams", kind.Name())); {
		case errors.Is(err, fs.ErrNotExist):
			t.add(Warning, startPawl+" If it has run, check --data-dir.", "It is not in %s.", dataDir)
		case err != nil:
			t.add(Failed, "Run this as the user that runs `pawl serve`.", "%v", err)
		default:
			t.judgeStream(config, used)
			room += config.MaxBytes - used
		}
	}

	t := r.section("disk")
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dataDir, &disk); err != nil {
		t.add(Warning, "Check --data-dir.", "%s: %v.", dataDir, err)
		return
	}
	absolute, _ := filepath.Abs(dataDir) // Without it, only the next check is lost.
	if within, err := filepath.Rel(os.TempDir(), absolute); err == nil && filepath.IsLocal(within) {
		t.add(Warning, "Move --data-dir to a lasting disk.", "%s is in the temporary folder, which a restart may empty.", dataDir)
	}
	free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // Their types differ between systems.
	switch {
	case free < broker.RoomToWrite:
		t.add(Failed, "Free some space. Pawl then resumes by itself.", "The disk is full, so new events are refused.")
	case free < room:
		t.add(Warning, "Free some space, or lower --stream-max-bytes.", "The streams may grow by %d MiB, but only %d MiB are free.", room/mib, free/mib)
	}
	t.okIfSilent("%d MiB are free, and each write is synced.", free/mib)
}

func readStream(dir string) (config jetstream.StreamConfig, used int64, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "meta.inf"))
	if err == nil {
		err = json.Unmarshal(text, &config)
	}
	if err != nil {
		return config, 0, err
	}
	blocks, err := os.ReadDir(filepath.Join(dir, "msgs"))
	for _, block := range blocks {
		if info, err := block.Info(); err == nil { // One may be purged meanwhile.
			used += info.Size()
		}
	}
	return config, used, err
}

func (t section) judgeStream(config jetstream.StreamConfig, used int64) {
	if config.Storage != jetstream.FileStorage {
		t.add(Failed, "Delete the stream once it is drained; Pawl then creates it on disk.", "It is kept in memory.")
	}
	keepsOldEvents := config.Retention == jetstream.LimitsPolicy && config.Discard == jetstream.DiscardNew
	expiresEvents := config.MaxAge > 0 || config.MaxMsgsPerSubject > 0
	if !keepsOldEvents || expiresEvents {
		t.add(Failed, "Give it limits retention, discard new, and no limit on age or on messages per subject.", "It can drop events that were never applied.")
	}
	if config.MaxMsgSize > 0 && config.MaxMsgSize <= schema.MaxBodyBytes {
		t.add(Failed, "Remove its limit on a message's size.", "It refuses events of over %d bytes.", config.MaxMsgSize)
	}
	switch {
	case config.MaxBytes <= 0:
		t.add(Warning, "Start Pawl with --stream-max-bytes.", "It has no size limit, so it can fill the disk.")
	case used*100 >= config.MaxBytes*nearlyFull:
		t.add(Warning, "See in `pawl status` why events wait, or raise --stream-max-bytes.", "It holds %d of %d MiB. When it is full, new events are refused.", used/mib, config.MaxBytes/mib)
	}
	t.okIfSilent("On disk, %d of %d MiB used. Copies: %d.", used/mib, config.MaxBytes/mib, config.Replicas)
}
