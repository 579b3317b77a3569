package api

import (
	"encoding/base64"
	"net/http"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

const maxPage = 1000

type finding struct {
	Kind           string    `json:"kind"`
	UserID         *string   `json:"user_id"`
	SubscriptionID *string   `json:"subscription_id"`
	Detail         string    `json:"detail"`
	OpenedAt       time.Time `json:"opened_at"`
}

func (b billingAPI) listFindings(w http.ResponseWriter, r *http.Request) error {
	limit, err := httpjson.Limit(r, maxPage, maxPage)
	if err != nil {
		return err
	}
	query := r.URL.Query()
	for _, filter := range []string{"kind", "user_id"} {
		if err := httpjson.CheckID(filter, query.Get(filter)); err != nil && query.Get(filter) != "" {
			return err
		}
	}
	params := db.ListFindingsParams{Kind: query.Get("kind"), UserID: query.Get("user_id"), PageSize: int32(limit + 1)}
	if after := query.Get("after"); after != "" {
		position, err := base64.RawURLEncoding.DecodeString(after)
		params.AfterKind, params.AfterSubject, _ = strings.Cut(string(position), " ")
		if err != nil || schema.CheckID(params.AfterKind) != nil || schema.CheckID(params.AfterSubject) != nil {
			return httpjson.Invalid("after", "is not the next of an earlier answer")
		}
	}
	rows, err := b.queries.ListFindings(r.Context(), params)
	if err != nil {
		return err
	}

	var page struct {
		Findings []finding `json:"findings"`
		Next     *string   `json:"next"`
	}
	if len(rows) > limit {
		rows = rows[:limit]
		page.Next = new(base64.RawURLEncoding.EncodeToString([]byte(rows[limit-1].Kind + " " + rows[limit-1].Subject)))
	}
	for _, row := range rows {
		page.Findings = append(page.Findings, finding{row.Kind, rules.OrNil(row.UserID), rules.OrNil(row.SubscriptionID), row.Detail, row.OpenedAt})
	}
	return httpjson.JSON(w, http.StatusOK, page)
}
