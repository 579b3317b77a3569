# Replace these with your own plans. A price is a price id, a lookup key or a product id.
default_plan: free
plans:
  pro: {prices: [pro_monthly, pro_yearly], limits: {monthly: 10000}, features: [export]}
  free: {limits: {monthly: 50}}
