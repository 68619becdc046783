static: .
pages:
  - { url: /, name: shop }
  - { url: /returns.html, name: returns }
