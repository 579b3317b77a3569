default_plan: free
resets: {notes: month}
plans:
  pro:  {title: Pro, prices: [pro_monthly], trial_days: 14, features: [export], limits: {notes: 1000}}
  free: {title: Free, limits: {notes: 3}}
