package overridecsv_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/overridecsv"
)

func TestGrants(t *testing.T) {
	catalog := rules.Catalog{Plans: []rules.Plan{{Name: "pro"}}, AddOns: []rules.Plan{{Name: "storage", AddOn: true}}}
	type text = overridecsv.GrantText
	for _, c := range []struct {
		defaults   text
		file, want string
	}{
		{text{}, "user_id,plan,until,key,quantity,note\nu1,pro,2030-01-02,,,\nu1,storage,never,extra,3.0,\"a, b\"\nu1,pro,2030-01-02",
			`u1/pro pro 2030-01-02T00:00:00Z 1 ""; u1/extra storage 9999-01-01T00:00:00Z 3 "a, b"`},
		{text{}, "Beta testers\n\nUser;Plan;Expires;Seats\nu1;pro;01/02/2030;0\nu2;pro;31/12/9999;",
			`u1/pro pro 2030-02-01T00:00:00Z 0 ""; u2/pro pro 9999-01-01T00:00:00Z 1 ""`},
		{text{Plan: "pro", Until: "never", Key: "beta", Note: "n"}, "user_id\nu1", `u1/beta pro 9999-01-01T00:00:00Z 1 "n"`},
		{text{Lift: true}, "user_id,plan,key,until\nu1,gone,,soon\nu2,pro,beta,", "u1/gone lifted; u2/beta lifted"},

		{text{}, "id,plan,until\n1,pro,never", "row 1: the header has no column user_id"},
		{text{}, "user_id,plan\nu1,pro", "row 1: the header has no column until; add it, or give --until"},
		{text{Lift: true}, "user_id\nu1", "row 1: the header has no column plan; add it, or give --plan"},
		{text{}, "user_id,plan,until\nu1,pro,\nu2,pro,None\nu3,por,never\n1007.0,pro,never\nu5,pro,01/02/2030", `row 2: until is missing; give a date, or never
row 3: until "None" could mean no end or no value; give a date, or never
row 4: plan is "por", which is no plan or add-on in the plans file
row 5: user_id "1007.0" is what a spreadsheet made of the id; format the column as text and fill it in again
row 6: until "01/02/2030" can be read in more than one way; give --date-order dmy or mdy, or write it as 2026-10-01`},
		{text{Plan: "pro", Until: "never"}, "user_id;quantity\nu1;1.000\nu2;99999999999999999999\nu3;1\nu3;2", `row 2: quantity "1.000" must be a whole number, in digits alone
row 3: quantity must be from 0 to 1000000000
row 5: the grant "pro" of "u3" is also in row 4, with other values; keep one of them`},
	} {
		file, err := overridecsv.Grants(strings.NewReader(c.file), c.defaults, catalog)
		var parts []string
		for _, o := range file.Overrides {
			what := "lifted"
			if g := o.Grant; g != nil {
				what = fmt.Sprintf("%s %s %d %q", g.Plan, g.Until, g.Quantity, g.Note)
			}
			parts = append(parts, o.User+"/"+o.GrantKey+" "+what)
		}
		got := strings.Join(parts, "; ")
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%q:\ngot  %s\nwant %s", c.file, got, c.want)
		}
	}
}
