package client

import (
	"context"
	"errors"
	"math/rand"
	"net"
	"net/http"
	"time"
)

// pauses are the usual waits between attempts, in milliseconds. Together they outlast a restart of Pawl.
var pauses = []int{100, 200, 400, 800, 1000, 1000, 1000, 1000}

// retry returns the last attempt's error. If ctx ends in a pause, it returns that error too, with the context's.
func retry(ctx context.Context, mayRepeat func(error) bool, attempt func() error) error {
	err := attempt()
	for _, usual := range pauses {
		if err == nil || ctx.Err() != nil {
			return err
		}
		if !mayRepeat(err) {
			return err
		}
		// The pause varies, so that waiting callers do not all come back at once.
		pause := time.Duration(usual*3/4+rand.Intn(usual/2)) * time.Millisecond
		select {
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		case <-time.After(pause):
		}
		err = attempt()
	}
	return err
}

// pawlIsDown reports whether Pawl gave no answer, or said that it is not ready, or a proxy answered that it cannot reach Pawl.
func pawlIsDown(err error) bool {
	var answered *Error
	if !errors.As(err, &answered) {
		return true
	}
	if answered.Code == badAnswer {
		return answered.Status >= http.StatusBadGateway && answered.Status <= http.StatusGatewayTimeout
	}
	return answered.Code == "unavailable"
}

// neverArrived reports whether no connection could be made.
func neverArrived(err error) bool {
	var failed *net.OpError
	return errors.As(err, &failed) && failed.Op == "dial"
}
