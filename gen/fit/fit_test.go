package fit_test
