static: .
explore: { scenarioBudget: 8, maxSteps: 3 }
pages:
  - { url: /, name: shop }
  - { url: /returns.html, name: returns }
