row: a user and genre
partition: fit_date
key: [fit_id, user_id, genre]
columns:
  fit_date: {type: date, description: The last day that the fit read}
  fit_id: {type: string, description: The fit}
  genre_hash: {type: bigint, description: A hash of the settings for genres and history}
  user_id: {type: string, description: A user with some gain on a tagged item}
  genre: {type: string, description: The genre}
  share: {type: double, min: 1.0e-300, max: 1, description: "The genre's share of the user's gain. A user's shares add up to 1"}
