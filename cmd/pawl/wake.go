package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

const wakeTimeout = 2 * time.Second

// AfterRun is called by the flag parser once a command has run. It has a sleeping Pawl take up what the command has changed, and closes the pool.
func (f *databaseFlags) AfterRun(ctx context.Context) error {
	if f.pool == nil {
		return nil
	}
	defer db.Close(f.pool)
	if !f.used {
		return nil
	}
	// A command that was interrupted may have written a part.
	if err := wake(context.WithoutCancel(ctx), f.pool); err != nil {
		fmt.Fprintf(os.Stderr, "pawl: Pawl is asleep and could not be woken (%v). Reads are right already. "+
			"Unless it was killed, notices and other background work follow within an hour, or at its next request.\n", err)
	}
	return nil
}

// wake calls the private listener of a Pawl that is asleep, if there is one.
func wake(ctx context.Context, pool *pgxpool.Pool) (failure error) {
	ctx, cancel := context.WithTimeout(ctx, wakeTimeout)
	defer cancel()
	urls, _ := db.New(pool).ListWakeURLs(ctx) // The command itself reports a database that does not answer.
	for _, url := range urls {
		failure = errors.Join(failure, callWakeURL(ctx, url))
	}
	return failure
}

func callWakeURL(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}
