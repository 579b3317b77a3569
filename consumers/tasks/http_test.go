package tasks_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/schema"
)

func TestAWorkDayOverHTTP(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	first := switchTo(monday, "Review", "9h")
	p.check(p.Call(http.MethodPost, eventsPath, bodyOf(first)), 202, "[id,user_id]", `["`+first.ID+`","u1"]`)
	p.check(p.post(first), 200, "[action,duplicate]", `["started",true]`)
	p.check(p.post(switchTo(monday, " Review ", "9h10m")), 200, "action", "continued")
	p.check(p.post(switchTo(monday, "Mail", "10h")), 200, "action", "started")
	late := switchTo(monday, "Late", "8h")
	p.check(p.post(late), 200, "[action,code]", `["rejected","OUT_OF_ORDER"]`)
	p.check(p.post(insert(monday, "Review", "8h", "8h30m")), 200, "action", "inserted")
	p.check(p.post(clockIn(tuesday, "33h")), 200, "action", "clocked_in")

	get := func(path string) pawltest.Answer { return p.Call(http.MethodGet, "/v1/users/u1/"+path, "") }
	day := get("work-days/" + monday)
	p.check(day, 200, "[id,day,clocked_in_at,clocked_out_at]", `["`+p.dayID("u1", monday)+`","2025-03-03","2025-03-03T09:00:00Z",null]`)
	p.check(day, 200, "entries.#.[task,started_at,ended_at,duration_sec]", `[`+
		`["Review","2025-03-03T08:00:00Z","2025-03-03T08:30:00Z",1800],`+
		`["Review","2025-03-03T09:00:00Z","2025-03-03T10:00:00Z",3600],`+
		`["Mail","2025-03-03T10:00:00Z",null,null]]`)
	p.check(get("work-days/"+tuesday), 200, "[id,entries]", `["`+p.dayID("u1", tuesday)+`",[]]`)
	p.check(get("work-days/2025-03-05"), 404, "code", "not_found")
	p.check(get("work-days"), 200, "work_days.#.[day,entries.#]", `[["2025-03-03",3],["2025-03-04",0]]`)
	p.check(get("work-days?from="+tuesday), 200, "work_days.#.day", `["2025-03-04"]`)
	p.check(get("work-days?from="+monday+"&to="+monday), 200, "work_days.#.day", `["2025-03-03"]`)
	p.check(get("work-days?to=2025-01-01"), 200, "work_days", "[]")

	p.check(get("task-requests/"+first.ID), 200, "[action,code,entry_id,effective_at]",
		`["started",null,`+day.Get("entries.1.id").Raw+`,"2025-03-03T09:00:00Z"]`)
	p.check(get("task-requests/"+late.ID), 200, "[action,code]", `["rejected","OUT_OF_ORDER"]`)
	p.check(get("task-requests/unsent"), 404, "code", "not_found")

	p.check(get("task-suggestions"), 200, "suggestions.#.[task,uses]", `[["Review",2],["Mail",1]]`)
	p.check(get("task-suggestions?limit=1"), 200, "suggestions.#.task", `["Review"]`)
	p.check(get("task-suggestions?prefix=mA"), 200, "suggestions.#.task", `["Mail"]`)
	p.check(get("task-suggestions?prefix=%25"), 200, "suggestions", "[]")

	for path, field := range map[string]string{
		"work-days/today": "date", "work-days?from=2025-02-30": "from", "work-days?to=3.3.2025": "to",
		"work-days?from=" + tuesday + "&to=" + monday: "to", "task-requests/a%00": "request_id",
		"task-suggestions?prefix=%00": "prefix", "task-suggestions?prefix=%FF": "prefix", "task-suggestions?limit=0": "limit",
	} {
		p.check(get(path), 400, "field", field)
	}
	for labels, want := range map[string]float64{
		`action="started",code=""`: 2, `action="rejected",code="OUT_OF_ORDER"`: 1, `action="rejected",code="ID_REUSED"`: 0,
	} {
		if got := p.Metric("pawl_task_results_total{" + labels + "}"); got != want {
			t.Errorf("%s: counted %v, want %v", labels, got, want)
		}
	}
}

func TestAnyTextIsAUserOrATask(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	for _, user := range []string{"auth0|a.b@example.com", "a b/*>%41", strings.Repeat("é", 127)} {
		e := switchTo(monday, `<b>"'; --`+strings.Repeat("😀", 490), "9h")
		e.UserID = user
		p.check(p.post(e), 200, "action", "started")
		p.check(p.Get("/v1/users/"+url.PathEscape(user)+"/work-days/"+monday), 200, "entries.0.task", e.Task)
	}
}

func TestTooManyEntriesAreRefusedAndNotCut(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.send(clockIn(monday, "9h"), clockIn(tuesday, "33h"))
	p.exec(`INSERT INTO pawl.work_entries (day_id, user_id, task, started_at, ended_at)
		SELECT $1, 'u1', 'Review', $2, $2 FROM generate_series(1, 50000)`, p.dayID("u1", monday), at("9h"))
	p.check(p.Call(http.MethodGet, "/v1/users/u1/work-days", ""), 400, "code", "too_many_entries")
	p.check(p.Get("/v1/users/u1/work-days/"+monday), 200, "entries.#", "50000")
}

func TestAMalformedEventIsRefusedAndNotStored(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	valid := bodyOf(switchTo(monday, "Review", "9h"))
	for body, field := range map[string]string{
		strings.Replace(valid, monday, "03/03/2025", 1):               "day",
		strings.Replace(valid, "occurred_at", "occured_at", 1):        "occured_at", //nolint:misspell // On purpose.
		strings.Replace(valid, `"user_id":"u1",`, "", 1):              "user_id",
		strings.Replace(valid, "Review", strings.Repeat("x", 501), 1): "task",
		"[" + valid + "]": "",
	} {
		p.check(p.Call(http.MethodPost, eventsPath, body), 400, "field", field)
	}
	p.check(p.Call(http.MethodPost, eventsPath+"?wait=soon", valid), 400, "field", "wait")
	p.check(p.Call(http.MethodPost, eventsPath, valid+strings.Repeat(" ", schema.MaxTaskEventBytes)), 413, "code", "too_large")
	p.check(p.Settle(), 200, "dead_letters", "0")
	p.equal(p.everything())
}

func TestAnEventThatTheDatabaseRefusesIsADeadLetter(t *testing.T) {
	t.Parallel()
	p := startPipeline(t)
	p.exec("ALTER TABLE pawl.work_entries ADD CHECK (task <> 'Poison')")
	p.check(p.post(switchTo(monday, "Review", "9h")), 200, "action", "started")
	p.check(p.post(switchTo(monday, "Poison", "10h")), 422, "code", "dead_letter")
	p.check(p.post(switchTo(monday, "Mail", "11h")), 200, "action", "started")
	p.equal(p.entries("u1"), "Mon 09:00-11:00 7200 Review", "Mon 11:00- Mail")
}

func TestAJWTActsAsItsSubjectOnly(t *testing.T) {
	t.Parallel()
	public, private, _ := ed25519.GenerateKey(nil)
	_, otherKey, _ := ed25519.GenerateKey(nil)
	jwks := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k1","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	}))
	t.Cleanup(jwks.Close)
	p := startPipeline(t, func(config *service.Config) {
		config.Auth.JWT.JWKSURL = jwks.URL
		config.Auth.JWT.Issuer = "none"
		config.Auth.JWT.Audience = "none"
	})
	sign := func(key ed25519.PrivateKey, user string, life time.Duration) string {
		token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.RegisteredClaims{Subject: user, ExpiresAt: jwt.NewNumericDate(time.Now().Add(life))})
		token.Header["kid"] = "k1"
		signed, err := token.SignedString(key)
		p.must(err)
		return "Bearer " + signed
	}

	for user, bearer := range map[string]string{"by-secret": p.Bearer("by-secret"), "by-jwks": sign(private, "by-jwks", time.Hour)} {
		e := switchTo(monday, "Review", "9h") // Its body names u1.
		p.check(p.post(e, "Authorization", bearer), 200, "action", "started")
		p.equal(p.entries(user), "Mon 09:00- Review")
		for _, path := range []string{"/work-days", "/work-days/" + monday, "/task-requests/" + e.ID, "/task-suggestions"} {
			p.Must(http.MethodGet, "/v1/users/"+user+path, "", "Authorization", bearer)
			p.check(p.Call(http.MethodGet, "/v1/users/u1"+path, "", "Authorization", bearer), 403, "code", "forbidden")
		}
	}
	for _, bearer := range []string{"", "Bearer wrong", sign(otherKey, "u1", time.Hour), sign(private, "u1", -time.Hour), sign(private, "", time.Hour)} {
		p.check(p.post(switchTo(monday, "Review", "9h"), "Authorization", bearer), 401, "code", "unauthorized")
	}
	p.Settle()
	p.equal(p.entries("u1"))
}
