fences_from: null
