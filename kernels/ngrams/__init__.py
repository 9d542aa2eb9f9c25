"""Word and character n-grams as integers, and a linear SVM on their tf-idf."""
