package overridecsv_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pawl/pawl/internal/ops/overridecsv"
	"github.com/pawl/pawl/schema"
)

type reader = func(io.Reader) (overridecsv.File, error)

func protections(defaults overridecsv.Defaults) reader {
	return func(file io.Reader) (overridecsv.File, error) { return overridecsv.Protections(file, defaults) }
}

var usual = protections(overridecsv.Defaults{Days: 90})

// outcome writes what a file asks for on one line, or returns its error's text.
func outcome(read reader, text string) string {
	file, err := read(strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, a := range file.Overrides {
		what := a.Link
		if a.Protect != nil {
			what = fmt.Sprint(a.Protect.Start, " ", a.Protect.Days)
		} else if a.Unprotect || a.Unlink {
			what = "lifted"
		}
		parts = append(parts, a.Subscription+a.Customer+" "+what)
	}
	return strings.Join(parts, "; ")
}

const clean = "subscription_id,started_at,days\nsub_A,2026-10-01,30\nsub_B,,60\nsub_C,2026-01-25,\n"

func TestAFileAsPeopleSaveIt(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(replace(",", "\t", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "sub_A 2026-10-01T00:00:00Z 30; sub_B none 60; sub_C 2026-01-25T00:00:00Z 90"
	for name, text := range map[string]string{
		"clean":              clean,
		"semicolons":         "sep=;\n" + replace(",", ";"),
		"tabs":               replace(",", "\t"),
		"a BOM and CRLF":     "\uFEFF" + replace("\n", "\r\n"),
		"CR":                 replace("\n", "\r"),
		"Excel's Unicode":    utf16,
		"other headings":     replace("subscription_id", "Stripe Subscription ID", "started_at", "Start Date (UTC)", "days", "DAYS"),
		"id":                 replace("subscription_id", "id"),
		"titles":             "Subscription\nThe \"autumn\" offer, 2026\n,,\n" + clean,
		"blank rows":         replace("\n", "\n\n , ,\n"),
		"spaces":             replace(",", " , ", "sub_A", "\u00A0sub_A\u200B"),
		"quotes":             replace("sub_A,2026-10-01", `"sub_A", "Oct 1, 2026"`),
		"empty columns":      "," + replace("\n", ",,\n,"),
		"short rows":         replace("25,\n", "25"),
		"NULL":               replace(",,", ",NULL,"),
		"decimals":           replace("30", "30.0", "60", "60 days"),
		"joined twice":       clean + clean,
		"American dates":     replace("2026-10-01", "10/1/2026", "2026-01-25", "1/25/2026"),
		"British dates":      replace("2026-10-01", "01/10/2026", "2026-01-25", "25/01/2026"),
		"more, in any order": "id,days,note,started_at,subscription\n1,30,\"two\nlines\",2026-10-01,sub_A\n2,60,Ren\xe9e,,sub_B\n3,,,2026-01-25,sub_C\n",
	} {
		if got := outcome(usual, text); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestFaultsNameTheRowAndTheCause(t *testing.T) {
	const head = "Offer\n\nsubscription_id,started_at,days\nsub_A,2026-10-01,30\n\n"
	for text, want := range map[string]string{
		"":                                        "no header names the column subscription_id",
		"sub_A,2026-10-01,30":                     "no header names the column subscription_id",
		"subscription_id,started_at\n":            "no rows below the header",
		"subscription_id,begin\nsub_A,":           "row 1: the header has no column started_at",
		"subscription_id,start,started_at\n":      `row 1: both "start" and "started_at"`,
		head + "sub_B,01/02/2026,30":              `row 6: started_at "01/02/2026" can be read in more than one way`,
		head + "sub_B,13/2/2026\nsub_C,2/13/2026": `row 7: started_at "2/13/2026" has day and month in another order than "13/2/2026" in row 6`,
		head + "sub_B,Oct 1, 2026,30":             "row 6: it has 4 cells and the header has 3",
		head + "sub_B,\"2026-10-01,30\nsub_C":     "row 6: a quote is out of place or never closed",
		head + "sub_B,,1.000":                     `row 6: days "1.000" must be a whole number`,
		head + "sub_B,,0\nsub_C,,36501":           `row 7: days "36501" must be a whole number from 1 to 36500`,
		head + "cus_1,,":                          `row 6: subscription_id "cus_1" is not a subscription's id`,
		head + "Total\x1b,,30":                    `row 6: subscription_id "Total\x1b" is not`,
		head + ",2026-10-01,30":                   "row 6: the Stripe id is missing",
		head + "sub_A,2026-10-01,31":              "row 6: sub_A is also in row 4, with other values",
		head + strings.Repeat("x\n", 25):          "and 5 more rows",
		head + strings.Repeat("x\n", 500_000):     "over 500000 rows",
		strings.Repeat("x", 64<<20+1):             "over 64 MiB",
	} {
		if got := outcome(usual, text); !strings.Contains(got, want) {
			t.Errorf("%.100q: got %s, want %s", text, got, want)
		}
	}
}

func TestDefaultsLiftsAndLinks(t *testing.T) {
	filled := protections(overridecsv.Defaults{Start: new(schema.Time(86400)), Days: 7, Order: overridecsv.MonthFirst})
	const both = "id,user_id,stripe_customer_id,stripe_subscription_id\n7,u 1,cus_1,sub_A\n8,007,,sub_B\n"
	for _, c := range []struct {
		read       reader
		text, want string
	}{
		{filled, "subscription\nsub_A", "sub_A 1970-01-02T00:00:00Z 7"},
		{filled, "id,start\nsub_A,1/2/26\nsub_B,\nsub_C,none", "sub_A 2026-01-02T00:00:00Z 7; sub_B 1970-01-02T00:00:00Z 7; sub_C none 7"},
		{overridecsv.LiftedProtections, clean, "sub_A lifted; sub_B lifted; sub_C lifted"},
		{overridecsv.Links, both, "cus_1 u 1; sub_A u 1; sub_B 007"},
		{overridecsv.Links, "id;user_id (metadata)\ncus_1;u1\nsub_A;u2", "cus_1 u1; sub_A u2"},
		{overridecsv.LiftedLinks, both, "cus_1 lifted; sub_A lifted; sub_B lifted"},
		{overridecsv.Links, "customer,email\ncus_1,a@example.com", "row 1: the header has no column user_id"},
		{overridecsv.Links, "customer,user\ncus_1,NULL", "row 2: user_id is missing"},
		{overridecsv.Links, "customer,user\ncus_1,Ren\xe9e", `row 2: user_id "Ren\xe9e" holds a NUL or is not UTF-8`},
		{overridecsv.Links, "customer,user\ncus_1,1.23457E+11",
			`row 2: user_id "1.23457E+11" is what a spreadsheet made of the id; format the column as text and fill it in again`},
	} {
		if got := outcome(c.read, c.text); got != c.want {
			t.Errorf("%q: got %s, want %s", c.text, got, c.want)
		}
	}
}

func TestWhatIsNoUsersID(t *testing.T) {
	for want, cells := range map[string][]string{
		"user_id is missing":      {"None", "-", "—", "?", "NaN", "nan", "NA", "<NA>", "undefined", `\N`, "(null)"},
		"what a spreadsheet made": {"1007.0", "1007,00", "1,007", "1.007", "1 007", "1,007.00", "1E+15", "#DIV/0!", "#N/A", "=A2"},
		"cus_1 ":                  {"1007", "007", "Nan", "none1", "a-1", "-7", "1e5", "10.0.0.1", "#42"},
	} {
		for _, cell := range cells {
			if got := outcome(overridecsv.Links, "customer;user\ncus_1;"+cell); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", cell, got, want)
			}
		}
	}
}

func TestDateSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-09-25T00:00:00Z": {
			"2026-09-25", "2026/9/25", "2026.09.25", "20260925", "25.09.2026", "25. 9. 2026", "25/9/2026", "9/25/2026", "09-25-2026", "25-Sep-2026",
			"25-Sep-26", "25 September 2026", "Sept. 25, 2026", "Friday, September 25th, 2026", "9/25/2026 12:00 AM", "1790294400", "1790294400123",
		},
		"2026-09-25T13:30:00Z": {
			"2026-09-25T13:30:00Z", "2026-09-25t13:30:00.999z", "2026-09-25 13:30", "2026-09-25 13:30:00+00", "2026-09-25 19:00:00+05:30",
			"2026-09-25 15:30:00 +0200 CEST", "2026-09-25 13:30:00 UTC", "9/25/2026, 1:30:00\u202FPM", "Sep 25, 2026 at 1:30pm",
			"Fri, 25 Sep 2026 13:30:00 GMT", "Fri Sep 25 2026 06:30:00 GMT-0700",
		},
		"2026-02-01T00:00:00Z": {"01.02.2026"},
		"2026-02-02T00:00:00Z": {"2/02/2026"},
		"more than one way":    {"01/02/2026", "26/10/01", "1/1/26"},
		"day number":           {"46290", "46290.5"},
		"zone by name":         {"2026-09-25 13:30 CST"},
		"is not a date":        {"soon", "2026-02-30", "2026-09", "Sep 25", "13/13/2026", "1969-12-31", "2026-09-25 25:00", "0", "0000000000", "9999-12-31T23:59:59-01:00"},
	} {
		for _, text := range spellings {
			if start, err := overridecsv.ParseStart(text, ""); !strings.Contains(fmt.Sprint(start, err), want) {
				t.Errorf("%s: got %v, %v, want %s", text, start, err, want)
			}
		}
	}
}

func FuzzProtections(f *testing.F) {
	f.Add(clean)
	f.Add("id;start\nsub_A;\"Sep 25, 2026 at 1:30pm\"\nsub_B;25/9/2026 1:30+02")
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := usual(strings.NewReader(text))
		for _, a := range file.Overrides {
			if p := a.Protect; schema.CheckID(a.Subscription) != nil || p.Start < 0 || p.Start > schema.MaxTime || p.Days < 1 {
				t.Errorf("accepted %q with %+v", a.Subscription, *p)
			}
		}
	})
}
