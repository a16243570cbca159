# The placement that INARouting's authors publish (github.com/jianglong-nie/INARouting), for
# --topology leaf-spine:leaves=8,spines=8,hosts=8,rate=200G
jobs:
  - {ps: 24, workers: [6, 8, 9, 16, 21, 22, 51]}
  - {ps: 14, workers: [10, 11, 25, 26, 42, 48, 63]}
  - {ps: 37, workers: [0, 23, 27, 33, 43, 54, 62]}
  - {ps: 46, workers: [7, 15, 20, 36, 44, 52, 58]}
  - {ps: 53, workers: [1, 2, 4, 5, 13, 17, 30]}
  - {ps: 39, workers: [19, 31, 32, 34, 35, 50, 59]}
  - {ps: 18, workers: [3, 12, 29, 38, 40, 57, 61]}
  - {ps: 49, workers: [28, 41, 45, 47, 55, 56, 60]}
