// Package drive sends numbered requests to a server on loopback and times the answers.
package drive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
	"golang.org/x/sync/errgroup"
)

const (
	answerTimeout = 30 * time.Second
	// A refused request is sent again, as Stripe would, for this long.
	retryFor   = time.Minute
	retryPause = 20 * time.Millisecond
)

// A Request is a POST or, without a body, a GET.
type Request struct {
	Path string
	// Header is one line, such as the signature.
	Header string
	Body   []byte
	// Want, if set, is text that the answer must hold.
	Want []byte
}

// A Load is what to send, and how.
type Load struct {
	Address     string
	Connections int
	// Requests First to First+Count-1 are sent in order, or as many of them as Duration allows.
	First, Count int
	Duration     time.Duration
	// Rate is requests a second. With zero, each connection sends as soon as it has its answer.
	Rate int
	// Request makes a request, and may build its body in the scratch space.
	Request func(n int, scratch []byte) Request
	// Start is when the first request is due. Zero means now.
	Start time.Time
	// Progress, if set, is called after each acknowledgement.
	Progress func()
}

// Due returns when request n is to be sent at a fixed rate.
func (l Load) Due(n int) time.Time {
	return l.Start.Add(time.Duration(n-l.First) * time.Second / time.Duration(l.Rate))
}

// A Result describes a load whose every request was acknowledged in the end.
type Result struct {
	Sent, Refusals int
	Latency        *Latencies
}

// Run sends a load. At a fixed rate, latency runs from when a request was due,
// so a server that stalls cannot hide the requests that queued up meanwhile.
func Run(ctx context.Context, load Load) (Result, error) {
	if load.Start.IsZero() {
		load.Start = time.Now()
	}
	latencies := NewLatencies()
	var taken, refusals atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range load.Connections {
		group.Go(func() error {
			c := connection{address: load.Address}
			defer c.close()
			var request Request
			for ctx.Err() == nil && (load.Duration == 0 || time.Since(load.Start) < load.Duration) {
				n, due := load.First+int(taken.Add(1))-1, time.Now()
				if n >= load.First+load.Count {
					break
				}
				if load.Rate > 0 {
					due = load.Due(n)
					time.Sleep(time.Until(due))
				}
				request = load.Request(n, request.Body[:0])
				for err, began := c.send(request), time.Now(); err != nil; err = c.send(request) {
					if refusals.Add(1); errors.Is(err, errWrongAnswer) || time.Since(began) > retryFor || ctx.Err() != nil {
						return fmt.Errorf("request %d: %w", n, err)
					}
					time.Sleep(retryPause)
				}
				latencies.Record(time.Since(due))
				if load.Progress != nil {
					load.Progress()
				}
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return Result{Sent: min(int(taken.Load()), load.Count), Refusals: int(refusals.Load()), Latency: latencies}, err
}

// A connection writes HTTP by hand. net/http's client would take as much of the shared processors as the server under test.
type connection struct {
	address string
	conn    net.Conn
	reader  *bufio.Reader
	buffer  []byte
	answer  bytes.Buffer
}

var errWrongAnswer = errors.New("wrong answer")

func (c *connection) send(request Request) (err error) {
	defer func() {
		if err != nil {
			c.close()
		}
	}()
	if c.conn == nil {
		if c.conn, err = net.DialTimeout("tcp", c.address, answerTimeout); err != nil {
			return err
		}
		c.reader = bufio.NewReader(c.conn)
	}
	if len(request.Body) == 0 {
		c.buffer = fmt.Appendf(c.buffer[:0], "GET %s HTTP/1.1\r\nHost: %s\r\n%s\r\n\r\n", request.Path, c.address, request.Header)
	} else {
		c.buffer = append(fmt.Appendf(c.buffer[:0], "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\n%s\r\nContent-Length: %d\r\n\r\n",
			request.Path, c.address, request.Header, len(request.Body)), request.Body...)
	}
	if err := c.conn.SetDeadline(time.Now().Add(answerTimeout)); err != nil {
		return err
	}
	if _, err := c.conn.Write(c.buffer); err != nil {
		return err
	}
	response, err := http.ReadResponse(c.reader, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.answer.Reset()
	switch _, err := c.answer.ReadFrom(response.Body); {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return fmt.Errorf("%s: %.500s", response.Status, c.answer.Bytes())
	case !bytes.Contains(c.answer.Bytes(), request.Want):
		return fmt.Errorf("%w: %.500s lacks %s", errWrongAnswer, c.answer.Bytes(), request.Want)
	}
	return nil
}

func (c *connection) close() {
	if c.conn != nil {
		_ = c.conn.Close() // Nothing is left to send.
		c.conn = nil
	}
}

// Latencies is a histogram that is safe for concurrent use.
type Latencies struct {
	mu        sync.Mutex
	histogram *hdrhistogram.Histogram
}

const longestLatency = time.Hour

// NewLatencies returns an empty histogram.
func NewLatencies() *Latencies {
	return &Latencies{histogram: hdrhistogram.New(1, longestLatency.Microseconds(), 3)}
}

// Record adds one latency.
func (l *Latencies) Record(latency time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.histogram.RecordValue(min(max(latency, 0), longestLatency).Microseconds()) // It is in range.
}

// Milliseconds returns a percentile, such as 99.
func (l *Latencies) Milliseconds(percentile float64) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return float64(l.histogram.ValueAtPercentile(percentile)) / 1000
}
