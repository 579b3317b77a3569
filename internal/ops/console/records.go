package console

import (
	"math"
	"net/http"
	"strconv"

	"github.com/pawl/pawl/internal/ops/audit"
)

type recordsPage struct {
	Records []audit.Record
	Next    string
}

func (c *Console) records(r *http.Request) (view, error) {
	before, err := number(r, "before", math.MaxInt64)
	if err != nil {
		return view{}, err
	}
	var page recordsPage
	if page.Records, err = audit.Before(r.Context(), c.queries, before, pageSize+1); len(page.Records) > pageSize {
		page.Records = page.Records[:pageSize]
		page.Next = pageURL("/record", "before", strconv.FormatInt(page.Records[pageSize-1].ID, 10))
	}
	return view{template: "records.html", title: "Record of actions", data: page}, err
}
