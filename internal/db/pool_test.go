package db_test

import (
	"testing"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/pgtest"
)

// A read never fails on a demoted primary. It only gets old answers.
func TestReadsLeaveAServerThatAWriteFoundReadOnly(t *testing.T) {
	t.Parallel()
	pools, err := db.OpenPools(t.Context(), pgtest.NewDatabase(t)+"&default_transaction_read_only=on", 0)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close(pools.Main, pools.Reads)
	backend := func() (pid int) {
		if err := pools.Reads.QueryRow(t.Context(), "SELECT pg_backend_pid()").Scan(&pid); err != nil {
			t.Fatal(err)
		}
		return pid
	}
	before := backend()
	if _, err := pools.Main.Exec(t.Context(), "CREATE TABLE written ()"); err == nil {
		t.Fatal("the server took a write")
	}
	if backend() == before {
		t.Error("reads still use their old connection")
	}
}
