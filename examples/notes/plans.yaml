default_plan: free
resets: {notes: month}
alerts: [80]
plans:
  lifetime: {title: Lifetime, prices: [lifetime], one_time: forever, features: [export], limits: {notes: unlimited}}
  pro:      {title: Pro, prices: [pro_monthly], trial_days: 14, features: [export], limits: {notes: 1000}}
  free:     {title: Free, limits: {notes: 3}}
add_ons:
  more: {title: More notes, prices: [more_monthly], limits: {notes: 500}, plans: [pro]}
  pack: {title: Credit pack, prices: [credit_pack], one_time: forever, per_unit: {credits: 5}}
