-- name: ListAgenda :many
-- For each kind of background work that there is, the seconds until it is due. Zero means now.
SELECT work::text AS work, extract(epoch FROM greatest(due_at, now()) - now())::float8 AS seconds
FROM (VALUES
    ('deadlines', (SELECT u.due_at - (pawl.now() - now()) FROM pawl.users u
                   WHERE u.due_at IS NOT NULL AND NOT EXISTS (SELECT FROM pawl.held_rows h WHERE h.kind = 'user' AND h.id = u.id)
                   ORDER BY u.due_at LIMIT 1)),
    ('recomputation', (SELECT now() FROM pawl.recomputation)),
    ('restatements', (SELECT now() FROM pawl.restatements LIMIT 1)),
    ('held_rows', (SELECT now() FROM pawl.held_rows LIMIT 1)),
    ('erasures', (SELECT min(e.leased_until) FROM pawl.erasures e WHERE e.finished_at IS NULL)),
    ('seat_checks', (SELECT min(k.due_at) - (pawl.now() - now()) FROM pawl.seat_checks k)),
    ('fetches', (SELECT min(f.due_at) FROM pawl.fetches f)),
    ('catch_up', (SELECT l.catch_up_at FROM pawl.losses l
                  WHERE l.stream = 'stripe' AND l.kind = 'lost_events' AND l.until > now() - make_interval(secs => @event_life::float8))),
    ('reconciliation', (SELECT greatest(r.running_until, r.ended_at + make_interval(secs =>
                                   CASE WHEN r.failed THEN @reconcile_retry::float8 ELSE @reconcile_every::float8 END))
                        FROM pawl.reconciliation r)),
    ('overdue_invoices', (SELECT min(i.tell_at) - (pawl.now() - now()) FROM pawl.invoices i WHERE i.tell_at IS NOT NULL)),
    ('usage_alerts', (SELECT now() FROM pawl.usage_alerts LIMIT 1)),
    ('usage_reports', least((SELECT min(least(o.due_at, o.period_end)) FROM pawl.usage_reports o WHERE o.sealed_at IS NULL),
                            (SELECT min(o.due_at) FROM pawl.usage_reports o WHERE o.sealed_at IS NOT NULL AND o.sent_at IS NULL)) - (pawl.now() - now())),
    ('awaited_meters', (SELECT min(coalesce(a.due_at, pawl.now())) - (pawl.now() - now())
                        FROM pawl.subscriptions s LEFT JOIN pawl.meter_attempts a ON a.subscription_id = s.id WHERE s.metered ->> 'awaited' = 'true')),
    ('notices', (SELECT min((SELECT min(q.due_at) FROM pawl.notice_queues q WHERE q.url = n.url AND q.failing = kind.failing AND q.due_at > '-infinity'))
                 FROM pawl.notice_urls n, (VALUES (false), (true)) kind (failing)
                 WHERE n.url = ANY(@notice_urls::text[])))
) agenda (work, due_at)
WHERE due_at IS NOT NULL;
