package pgtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/dev/localpg"
)

// cluster is one test binary's share of a server.
type cluster struct {
	url *url.URL
	// run prefixes the names of its databases, and is the application_name of
	// presence, which tells other runs that those are still in use.
	run       string
	presence  *pgx.Conn
	databases atomic.Int64
	templates sync.Map // name to *template

	// A local server and its folder last for as long as they are referenced.
	server *localpg.Server
	dir    *scratch
}

type template struct {
	once     sync.Once
	database string
	err      error
}

func joinCluster(rawURL string) (*cluster, error) {
	u, err := url.Parse(rawURL)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" {
		return nil, errors.New("want a URL like postgres://user:password@host:5432/postgres")
	}
	config, err := pgx.ParseConfig(rawURL)
	if err != nil {
		return nil, err
	}
	c := &cluster{url: u, run: fmt.Sprintf("pawl_test_%016x", rand.Uint64())}
	config.RuntimeParams["application_name"] = c.run

	ctx, cancel := context.WithTimeout(context.Background(), statementLimit)
	defer cancel()
	if c.presence, err = pgx.ConnectConfig(ctx, config); err != nil {
		return nil, err
	}
	return c, c.dropAbandoned(ctx)
}

// dropAbandoned clears what finished runs left on a lasting server: their
// templates, and the databases of tests that were killed.
func (c *cluster) dropAbandoned(ctx context.Context) error {
	rows, _ := c.presence.Query(ctx, `
		SELECT datname FROM pg_database
		WHERE datname ~ '^pawl_test_[0-9a-f]{16}_[0-9]+$'
		  AND pg_get_userbyid(datdba) = current_user
		  AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE application_name = left(pg_database.datname, $1))`, len(c.run))
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		err = errors.Join(err, c.drop(name))
	}
	return err
}

func (c *cluster) clone(t testing.TB, template string) string {
	t.Helper()
	name, err := c.create(template)
	if err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := c.drop(name); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	return c.urlOf(name)
}

func (c *cluster) template(name string, prepare func(url string) error) (string, error) {
	entry, _ := c.templates.LoadOrStore(name, &template{})
	t := entry.(*template)
	t.once.Do(func() {
		t.err = errors.New("it stopped the test that first asked for it") // stays if prepare never returns
		t.database, t.err = c.buildTemplate(prepare)
	})
	return t.database, t.err
}

func (c *cluster) buildTemplate(prepare func(url string) error) (string, error) {
	name, err := c.create("template0")
	if err != nil {
		return "", err
	}
	if err := prepare(c.urlOf(name)); err != nil {
		return "", err
	}
	// A database cannot be copied while anyone is connected to it.
	return name, c.exec(
		"ALTER DATABASE "+name+" ALLOW_CONNECTIONS false",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND datname = '"+name+"'",
	)
}

func (c *cluster) create(template string) (string, error) {
	name := fmt.Sprintf("%s_%d", c.run, c.databases.Add(1))
	// For a small database, copying the files is faster than the default, which copies page by page.
	return name, c.exec("CREATE DATABASE " + name + " TEMPLATE " + template + " ENCODING 'UTF8' STRATEGY FILE_COPY")
}

func (c *cluster) drop(name string) error {
	return c.exec("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)")
}

// exec connects anew each time: a pool's goroutines would trip leak checks.
func (c *cluster) exec(statements ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), statementLimit)
	defer cancel()
	conn, err := pgx.Connect(ctx, c.url.String())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) urlOf(database string) string {
	u := *c.url
	u.Path, u.RawPath = "/"+database, ""
	if query := u.Query(); query.Has("dbname") {
		query.Del("dbname") // it would override the path
		u.RawQuery = query.Encode()
	}
	return u.String()
}
