package db_test

import (
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/testkit/dbtest"
)

func TestArraysComeBackAsTheyWereSent(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	echo(t, pool, "text", nil, []string{}, []string{"", "NULL", `{"a",\b}`, "é😀"})
	echo(t, pool, "bytea", nil, [][]byte{}, [][]byte{{}, nil, {0, 255}, make([]byte, 1<<20)})
	echo(t, pool, "json", nil, [][]byte{}, [][]byte{[]byte(`{"a": "\u0000"}`), nil, []byte("null")})
}

func echo[T any](t *testing.T, pool *pgxpool.Pool, elementType string, arrays ...[]T) {
	t.Helper()
	for i, sent := range arrays {
		var got []T
		if err := pool.QueryRow(t.Context(), "SELECT $1::"+elementType+"[]", sent).Scan(&got); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%s[], case %d: got %.50v, %v", elementType, i, got, err)
		}
	}
}
