package chaos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/pawl/pawl/loadtest/internal/workload"
	"github.com/pawl/pawl/schema"
)

func (t *trial) heatSubscription(ctx context.Context) error {
	const callers, eventsEach = 64, 50
	user := t.random.IntN(users)
	if err := together(ctx, callers, func(ctx context.Context, n int) (err error) {
		for c, sent := t.traffic.newCaller(n), 0; err == nil && sent < eventsEach; sent++ {
			err = c.deliverWebhook(ctx, t.traffic.addSeat(user).Payload())
		}
		return err
	}); err != nil {
		return err
	}
	return t.resumes(ctx)
}

// sendSlowly demands that Pawl works on beside requests that trickle in, and hangs up on them.
func (t *trial) sendSlowly(ctx context.Context) error {
	const requests = 300
	const start = "POST /webhooks/stripe HTTP/1.1\r\nHost: pawl\r\n"
	openings := []string{start + "Padding: ", start + "Content-Length: 100000\r\n\r\n"}
	return together(ctx, requests+1, func(ctx context.Context, n int) error {
		if n == requests {
			pause(ctx, time.Second)
			return t.resumes(ctx)
		}
		conn, err := net.Dial("tcp", t.pawls[n%len(t.pawls)].Public)
		if err != nil {
			return err
		}
		defer conn.Close()
		next := openings[n%len(openings)]
		return await(ctx, "Pawl to hang up on a slow request", func(context.Context) error {
			_, _ = io.WriteString(conn, next) // The read tells whether it has.
			next = "x"
			if err := conn.SetReadDeadline(time.Now().Add(time.Second)); err != nil {
				return err
			}
			_, err := io.Copy(io.Discard, conn)
			return notYetUnless(!errors.Is(err, os.ErrDeadlineExceeded))
		})
	})
}

func (t *trial) sendLarge(ctx context.Context) error {
	const callers, eventsEach = 8, 5
	// Noise, so that compression does not shrink it.
	noise := make([]byte, (schema.MaxBodyBytes-16<<10)*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It never fails.
	opening := fmt.Appendf(nil, `{"padding":"%s",`, base64.StdEncoding.EncodeToString(noise))
	oversized := workload.Signed(bytes.Repeat(opening, 2))

	if err := together(ctx, callers*eventsEach, func(ctx context.Context, n int) error {
		pause(ctx, time.Duration(n/callers)*time.Second/2)
		c := t.traffic.newCaller(n)
		if err := c.deliverWebhook(ctx, slices.Concat(opening, t.traffic.addSeat(n).Payload()[1:])); err != nil {
			return err
		}
		// Pawl hangs up after its answer, which can fail the write before the answer is read.
		return await(ctx, "the refusal of an oversized body", func(ctx context.Context) error {
			var body io.Reader = bytes.NewReader(oversized.Body)
			if n%2 == 1 {
				body = io.MultiReader(body) // Its length is then not announced.
			}
			status, _, err := c.post(ctx, t.traffic.instances[c.current].public, oversized, body)
			return cmp.Or(err, notYetUnless(status == http.StatusRequestEntityTooLarge))
		})
	}); err != nil {
		return err
	}
	return t.resumes(ctx)
}
