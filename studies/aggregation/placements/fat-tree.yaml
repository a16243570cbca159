# The placement that INARouting's authors publish (github.com/jianglong-nie/INARouting), for
# --topology fat-tree:k=4,oversubscription=4,rate=200G
jobs:
  - {ps: 17, workers: [1, 8, 14, 15, 47, 61, 63]}
  - {ps: 6, workers: [2, 3, 18, 19, 37, 43, 60]}
  - {ps: 31, workers: [0, 16, 20, 27, 38, 50, 59]}
  - {ps: 41, workers: [7, 13, 30, 39, 48, 54, 62]}
  - {ps: 49, workers: [5, 9, 11, 22, 24, 44, 55]}
  - {ps: 34, workers: [12, 25, 26, 28, 29, 46, 56]}
  - {ps: 10, workers: [4, 23, 32, 33, 35, 53, 58]}
  - {ps: 45, workers: [21, 36, 40, 42, 51, 52, 57]}
