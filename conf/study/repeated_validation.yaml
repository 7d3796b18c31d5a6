kind: repeated
repeats: 100
metric: auto
hidden: auto # neurons are grown inside every repeat, so the estimate includes selecting
